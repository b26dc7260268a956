#include "sync/plan/shard_readers.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "base/text.h"
#include "connectors/values/converter.h"
#include "connectors/values/united_type.h"

namespace tarn {
namespace {

std::vector<SourceColumn> UniteShards(const Checkpoint& checkpoint) {
  std::vector<SourceColumn> united;
  std::unordered_map<std::string, size_t> indexes;
  for (const auto& [id, shard] : checkpoint.shards) UniteColumns(shard.columns, united, indexes);
  return united;
}

}  // namespace

ReadRequest RequestFor(const Definition& definition, const TableOptions& options) {
  return {.table = definition.table,
          .query = options.query,
          .columns = options.columns,
          .exclude = options.exclude,
          .types = options.types,
          .timezone = options.timezone,
          .keep_bad_rows = options.keep_bad_rows,
          .apply_row_security = options.apply_row_security,
          .format = options.format,
          .csv = options.csv,
          .key = options.key};
}

std::vector<Column> PlainColumns(std::span<const SourceColumn> columns) {
  std::vector<Column> plain;
  plain.reserve(columns.size());
  for (const SourceColumn& column : columns)
    plain.push_back({.name = column.name, .type = column.type});
  return plain;
}

ShardReaders::ShardReaders(SourcePool& pool, Redefinition& next, const RecordedTable* recorded,
                           bool full)
    : pool_(pool), next_(next), may_become_text_(full && !next.options.keep_bad_rows) {
  if (recorded != nullptr) decided_ = recorded->DecidedNames();
  // --full starts from the declared types again. But kept rows may need the wider ones, and the
  // values among the rejects must not turn their columns into text.
  const bool afresh = full && !next.options.keep_deleted;
  if (recorded == nullptr || recorded->checkpoint.shards.empty() || (afresh && may_become_text_) ||
      next.options.query != recorded->options.query) {
    may_become_text_ = true;
    return;
  }
  for (const auto& [id, shard] : next.checkpoint.shards) {
    // A new shard is held to the types that the table has.
    std::vector<SourceColumn>& known = known_[id];
    known =
        shard.columns.empty() ? recorded->checkpoint.shards.begin()->second.columns : shard.columns;
    if (!full && !shard.columns.empty() && next.options.ReadsAs(recorded->options)) {
      repeated_.insert(id);
      continue;
    }
    std::erase_if(known, [&](const SourceColumn& column) {
      return !recorded->options.TypeOf(column.name).empty() ||
             (afresh && HasVariableWidth(column.type));
    });
  }
}

Source& ShardReaders::SourceOf(const std::string& shard_id) {
  Close();
  // After StateLost the same Source must be asked again.
  if (!source_ || open_id_ != shard_id) {
    source_.reset();
    source_ =
        pool_.Open(next_.checkpoint.shards.at(shard_id).shard.address, next_.options.password);
  }
  open_id_ = shard_id;
  return *source_;
}

void ShardReaders::Renew(const std::string& shard_id) { SourceOf(shard_id).Renew(); }

TableReader& ShardReaders::Reader(const std::string& shard_id) {
  if (reader_ && open_id_ == shard_id) return *reader_;
  Source& source = SourceOf(shard_id);
  ReadRequest request = RequestFor(next_.definition, next_.options);
  request.known = known_[shard_id];
  request.decided = decided_;
  request.is_repeated = repeated_.contains(shard_id);
  request.may_become_text = may_become_text_;
  reader_ = source.OpenTable(request);
  return *reader_;
}

void ShardReaders::Close() {
  if (!reader_) return;
  const std::unique_ptr<TableReader> reader = std::move(reader_);
  std::vector<std::string> said = reader->Notes();
  if (!said.empty()) notes_[open_id_] = std::move(said);
}

TableReader& ShardReaders::Open(const std::string& shard_id) {
  TableReader& reader = Reader(shard_id);
  const ShardCheckpoint& shard = next_.checkpoint.shards.at(shard_id);
  const TableReader::PrimaryKey key = reader.primary_key();
  if (reader.columns() != shard.columns || key.columns != shard.primary_key ||
      key.reusable != shard.reuses_keys) {
    throw SchemaMoved();
  }
  return reader;
}

void ShardReaders::ForShard(const Shard& shard, const std::function<void()>& work) {
  RetryLostState([&] {
    try {
      work();
    } catch (const StateLost&) {
      reader_.reset();
      throw;
    } catch (Error& error) {
      if (error.kind() == ErrorKind::kDropped) reader_.reset();
      if (!shard.constants.empty()) error.AddContext("shard " + shard.Label());
      throw;
    }
  });
}

void ShardReaders::DescribeShard(const std::string& shard_id, bool survey) {
  ShardCheckpoint& shard = next_.checkpoint.shards.at(shard_id);
  ForShard(shard.shard, [&] {
    TableReader& reader = Reader(shard_id);
    if (survey) {
      reader.Survey();
      known_[shard_id] = reader.columns();
    }
    shard.columns = reader.columns();
    shard.primary_key = reader.primary_key().columns;
    shard.reuses_keys = reader.primary_key().reusable;
  });
}

void ShardReaders::Describe(bool survey) {
  // Each round widens a type, and no type can be widened more often.
  constexpr int kMostRounds = 6;
  std::vector<std::string> pending(next_.to_read.begin(), next_.to_read.end());
  for (int round = 0; !pending.empty(); ++round) {
    if (round == kMostRounds) {
      throw Error(ErrorKind::kData, "the shards give one column types that no type unites")
          .WithHint(
              "see each shard's types with --dry-run, and choose one with --type COLUMN=TYPE");
    }
    for (const std::string& id : pending) DescribeShard(id, survey);
    pending = AdoptUnitedTypes();
  }
}

std::vector<std::string> ShardReaders::AdoptUnitedTypes() {
  std::unordered_map<std::string, DataType> types;
  for (const SourceColumn& column : UniteShards(next_.checkpoint))
    types[Lowercase(column.name)] = column.type;
  std::vector<std::string> to_reopen;
  for (auto& [id, shard] : next_.checkpoint.shards) {
    bool differs = false;
    for (SourceColumn& column : shard.columns) {
      const DataType& type = types.at(Lowercase(column.name));
      if (column.type == type) continue;
      column.type = type;
      column.guessed = false;
      differs = true;
      std::erase_if(known_[id],
                    [&](auto& other) { return EqualsIgnoringCase(other.name, column.name); });
      known_[id].push_back(column);
    }
    if (differs && next_.to_read.contains(id)) to_reopen.push_back(id);
  }
  if (!to_reopen.empty()) Close();
  return to_reopen;
}

std::vector<Column> ShardReaders::UnitedColumns() const {
  // One shard's columns stay as they are, so that two with the same name are noticed.
  const auto& shards = next_.checkpoint.shards;
  return PlainColumns(shards.size() == 1 ? shards.begin()->second.columns
                                         : UniteShards(next_.checkpoint));
}

std::vector<std::string> ShardReaders::Notes() const {
  std::map<std::string, size_t> shards_saying;
  for (const auto& [id, notes] : notes_) {
    for (const std::string& note : notes) ++shards_saying[note];
  }
  std::vector<std::string> all;
  for (const auto& [id, notes] : notes_) {
    const std::string label = next_.checkpoint.shards.at(id).shard.Label();
    for (const std::string& note : notes) {
      if (label.empty()) {
        all.push_back(note);
      } else if (shards_saying[note] < next_.checkpoint.shards.size()) {
        all.push_back(fmt::format("{}: {}", label, note));
      } else if (id == notes_.begin()->first) {
        all.push_back("each shard: " + note);
      }
    }
  }
  return all;
}

}  // namespace tarn
