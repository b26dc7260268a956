#include "verify/verify.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <map>
#include <mutex>

#include "base/parallel.h"
#include "base/units.h"
#include "catalog/catalog.h"
#include "lake/data_file_reader.h"
#include "lake/gather.h"
#include "lake/positions.h"
#include "lake/row_hash.h"
#include "lake/table_lock.h"
#include "sync/source_rows.h"
#include "sync/state/checkpoint.h"
#include "sync/stream/stream_rows.h"
#include "sync/table_options.h"
#include "verify/file_check.h"
#include "verify/row_tally.h"
#include "verify/row_text.h"

namespace tarn {
namespace {

using Side = RowDifference::Side;

constexpr int64_t kSamplesPerSide = 5;

// Compares one table with its source, a shard at a time.
class RowCheck {
 public:
  RowCheck(const Lake& lake, SourcePool& sources, const TableVersion& table, TableLayout layout,
           VerifyReport& report)
      : lake_(lake),
        sources_(sources),
        table_(table),
        layout_(std::move(layout)),
        options_(TableOptions::Parse(Definition::FromJson(table.definition).settings)),
        identity_(StreamIdentity(table, layout_)),
        report_(report) {
    for (const std::string& name : identity_.value_or(Checkpoint::FromJson(table.checkpoint).key)) {
      key_.push_back(layout_.Find(name).value());
    }
  }

  // `shard` is null for files that no source stands behind.
  void Compare(const Shard* shard, std::span<const DataFile> files) {
    auto tally = std::make_unique<RowTally>();
    if (shard != nullptr) TallySource(*shard, tally);
    for (const DataFile& file : files) {
      report_.lake_rows += file.rows;
      if (!identity_) report_.kept_rows += CountOnlyInLake(file);
    }
    ReadLake(files, [&](const auto& batch, int /*worker*/) {
      tally->Add(Side::kLake, Hashes(*batch));
      lake_.progress().Advance(batch->num_rows(), 0);
    });

    std::vector<RowTally::Difference> wanted;
    tally->Compare(lake_.resources().memory_bytes / 2, [&](const RowTally::Difference& found) {
      // The next sync would keep this row as it is.
      const bool is_kept = key_.empty()
                               ? identity_ && found.only_in == Side::kLake
                               : (options_.keep_deleted || identity_) && !found.key_in_source;
      if (is_kept) {
        report_.kept_rows += found.count;
        return;
      }
      int64_t& total =
          found.only_in == Side::kSource ? report_.only_in_source : report_.only_in_lake;
      if (total < kSamplesPerSide) wanted.push_back(found);
      total += found.count;
    });
    AddSamples(wanted, shard, files);
  }

 private:
  // The two versions of an updated row share the low half, and so are sampled together.
  std::vector<Hash128> Hashes(const arrow::RecordBatch& batch) const {
    std::vector<Hash128> rows = HashRows(batch);
    if (key_.empty()) return rows;
    const std::vector<Hash128> keys = HashRows(batch, key_);
    for (size_t i = 0; i < rows.size(); ++i) rows[i].low = keys[i].low;
    return rows;
  }

  void TallySource(const Shard& shard, std::unique_ptr<RowTally>& tally) {
    std::atomic<int64_t> rows = 0;
    const SourceFindings findings = ReadSourceRows(
        table_, layout_, shard, lake_.resources(), sources_,
        [&](const auto& batch, int /*worker*/) {
          tally->Add(Side::kSource, Hashes(*batch));
          rows += batch->num_rows();
          lake_.progress().Advance(batch->num_rows(), batch->num_rows());
        },
        [&] {
          tally = std::make_unique<RowTally>();
          rows = 0;
        });
    report_.source_rows += rows;
    const std::string where = shard.constants.empty() ? "" : shard.Label() + ": ";
    for (const std::string& problem : findings.problems)
      report_.problems.push_back(where + problem);
    if (findings.bad_rows > 0 && options_.keep_bad_rows) {
      report_.notes.push_back(fmt::format("{}Left out {}, which a sync puts in {}.", where,
                                          FormatCount(findings.bad_rows, "bad row"),
                                          RejectsName(table_.name)));
    }
  }

  // Reads the published files, but not the rows that are kept though the source has lost them.
  void ReadLake(std::span<const DataFile> files, const BatchSink& sink) const {
    ParallelFor(files.size(), lake_.resources().threads, [&](size_t index, int worker) {
      const DataFile& file = files[index];
      DataFileReader reader(
          JoinPath(lake_.paths().Published(table_.name), PublishedPath(file.path)), layout_,
          file.partition);
      const std::vector<GroupPositions> groups = PositionsFromText(file.positions);
      for (int group = 0; group < reader.row_groups(); ++group) {
        if (identity_ || groups.at(group).only_in_lake == 0) {
          sink(reader.Read(group), worker);
          continue;
        }
        const std::vector<Position> positions =
            LoadPositions(lake_.paths().Positions(table_.name), groups[group]);
        std::vector<uint32_t> rows;
        for (uint32_t row = 0; row < positions.size(); ++row) {
          if (positions[row] != kOnlyInLake) rows.push_back(row);
        }
        if (!rows.empty()) sink(reader.ReadRows(group, rows), worker);
      }
    });
  }

  // The tally holds only hashes, so this reads each side again until it has met the rows. One
  // that the source has changed since makes no sample.
  void AddSamples(std::span<const RowTally::Difference> wanted, const Shard* shard,
                  std::span<const DataFile> files) {
    struct AllFound : std::exception {};
    std::map<Hash128, RowDifference> samples;
    for (const Side side : {Side::kSource, Side::kLake}) {
      std::vector<Hash128> sought;
      for (const RowTally::Difference& difference : wanted) {
        if (difference.only_in == side) sought.push_back(difference.row);
      }
      if (sought.empty()) continue;
      std::mutex mutex;
      const BatchSink search = [&](const auto& batch, int /*worker*/) {
        const std::vector<Hash128> rows = Hashes(*batch);
        const std::scoped_lock lock(mutex);
        for (int64_t row = 0; row < batch->num_rows(); ++row) {
          if (std::erase(sought, rows[row]) == 0) continue;
          samples[rows[row]] = {.only_in = side, .row = RowText(*batch, row)};
        }
        if (sought.empty()) throw AllFound();
      };
      try {
        if (side == Side::kLake) ReadLake(files, search);
        if (side == Side::kSource) {
          ReadSourceRows(table_, layout_, *shard, lake_.resources(), sources_, search, [] {});
        }
      } catch (const AllFound&) {
        // The rest need not be read.
      }
    }
    for (auto& [hash, sample] : samples) report_.samples.push_back(std::move(sample));
  }

  const Lake& lake_;
  SourcePool& sources_;
  const TableVersion& table_;
  const TableLayout layout_;
  const TableOptions options_;
  // Set for a stream that can be read again. All its rows count as only in the lake.
  const std::optional<std::vector<std::string>> identity_;
  std::vector<size_t> key_;
  VerifyReport& report_;
};

void CompareRows(const Lake& lake, SourcePool& sources, const TableVersion& table,
                 TableLayout layout, std::vector<DataFile> files, VerifyReport& report) {
  std::map<std::string, std::vector<DataFile>> by_shard;
  for (DataFile& file : files) by_shard[file.shard].push_back(std::move(file));
  lake.progress().Begin(table.name + ": comparing rows", 2 * table.rows);
  RowCheck check(lake, sources, table, std::move(layout), report);
  for (const Shard& shard : ShardsOf(table)) {
    check.Compare(&shard, by_shard[shard.Id()]);
    by_shard.erase(shard.Id());
  }
  for (const auto& [id, orphans] : by_shard) check.Compare(nullptr, orphans);
}

}  // namespace

VerifyReport VerifyTable(Lake& lake, const std::string& table, VerifiedSources& sources) {
  const auto start = std::chrono::steady_clock::now();
  const std::unique_ptr<Catalog> catalog = Catalog::Open(lake.paths());
  const std::string name = catalog->Table(table, catalog->Pin().snapshot).name;
  const std::optional<TableLock> lock = LockIfWritable(lake, name);
  const SnapshotPin pin = catalog->Pin();
  const TableVersion version = catalog->Table(name, pin.snapshot);

  VerifyReport report = {.table = name, .files = version.files};
  std::vector<DataFile> sound = CheckFiles(lake, version, catalog->Files(version), report);
  if (Definition::FromJson(version.definition).rejects_of.empty()) {
    if (!sources.pool || version.snapshot > sources.snapshot)
      sources = {.pool = std::make_shared<SourcePool>(lake.resources()), .snapshot = pin.snapshot};
    CompareRows(lake, *sources.pool, version, catalog->Layout(version), std::move(sound), report);
  } else {
    for (const DataFile& file : sound) report.lake_rows += file.rows;
    report.notes.emplace_back("It holds bad rows, so only its files were checked.");
  }
  lake.progress().End();
  report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return report;
}

}  // namespace tarn
