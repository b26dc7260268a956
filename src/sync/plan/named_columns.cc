#include "sync/plan/named_columns.h"

#include <fmt/format.h>

#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "sync/plan/shards.h"

namespace tarn {
namespace {

std::vector<std::string> AllColumns(SourcePool& pool, const Definition& table, const Shard& shard) {
  const TableOptions options = TableOptions::Parse(table.settings);
  const ReadRequest request = {.table = table.table,
                               .query = options.query,
                               .apply_row_security = true,
                               .format = options.format,
                               .csv = options.csv};
  const std::shared_ptr<Source> source = pool.Open(shard.address, options.password);
  const std::vector<SourceColumn> columns =
      RetryLostState([&] { return source->OpenTable(request)->columns(); });
  std::vector<std::string> names = shard.ConstantNames();
  for (const SourceColumn& column : columns) names.push_back(column.name);
  return names;
}

Error NoSuchColumn(std::string_view option, const std::string& name,
                   const std::vector<std::string>& columns) {
  return Error(ErrorKind::kUsage,
               fmt::format("{} names '{}', but there is no such column", option, name))
      .WithHint(SuggestName(name, columns, "columns"));
}

}  // namespace

size_t FindNamedColumn(const TableLayout& layout, std::string_view option,
                       const std::string& name) {
  if (const std::optional<size_t> found = layout.Find(name)) return *found;
  throw NoSuchColumn(option, name, layout.ColumnNames());
}

NamedColumns::NamedColumns(const TableOptions& options) {
  for (const std::string& name : options.exclude) missing_[Lowercase(name)] = "--exclude";
  for (const auto& [name, type] : options.types) missing_[name] = "--type";
}

void NamedColumns::Accept(const TableOptions& options) {
  for (const auto& [name, option] : NamedColumns(options).missing_) missing_.erase(name);
}

bool NamedColumns::Find(SourcePool& pool, std::span<const Definition> tables) {
  std::exception_ptr failure;
  for (const Definition& table : tables) {
    for (const SourceSpec& spec : table.sources) {
      for (const Shard& shard : MatchShards(spec)) {
        if (AllFound()) return true;
        try {
          for (const std::string& name : AllColumns(pool, table, shard)) {
            missing_.erase(Lowercase(name));
            seen_.insert(name);
          }
        } catch (const Error& error) {
          if (error.kind() == ErrorKind::kInterrupted) throw;
          failure = std::current_exception();
        }
      }
    }
  }
  if (failure && !AllFound()) std::rethrow_exception(failure);
  return AllFound();
}

void NamedColumns::Check(SourcePool& pool, std::span<const Definition> tables) {
  if (Find(pool, tables)) return;
  const auto& [name, option] = *missing_.begin();
  throw NoSuchColumn(option, name, {seen_.begin(), seen_.end()});
}

}  // namespace tarn
