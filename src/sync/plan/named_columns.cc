#include "sync/plan/named_columns.h"

#include <fmt/format.h>

#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "connectors/column_choice.h"

namespace tarn {
namespace {

// The elements of a list have its path.
void ListFields(const std::string& path, const DataType& type, std::vector<std::string>& paths) {
  for (const Column& child : type.children) {
    const std::string inner = type.id == TypeId::kList ? path : path + "." + child.name;
    if (inner != path) paths.push_back(inner);
    ListFields(inner, child.type, paths);
  }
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

NamedColumns::NamedColumns(const TableOptions& options) : types_(options.types) {
  for (const auto& [name, type] : options.types) missing_[name] = "--type";
  for (const std::string& name : options.exclude) missing_[Lowercase(name)] = "--exclude";
}

void NamedColumns::Accept(const TableOptions& options) {
  // A name that had a type may be of a nested field, which cannot be excluded.
  std::erase_if(missing_, [&](const auto& named) {
    return ListsName(options.exclude, named.first) ||
           (named.second == "--type" && options.types.contains(named.first));
  });
}

void NamedColumns::See(const std::string& column) {
  missing_.erase(Lowercase(column));
  seen_.insert(column);
}

void NamedColumns::FindIn(SourcePool& pool, const Definition& table, const Shard& shard) {
  const TableOptions options = TableOptions::Parse(table.settings);
  const ReadRequest request = {.table = table.table,
                               .query = options.query,
                               .types = types_,
                               .apply_row_security = true,
                               .format = options.format,
                               .csv = options.csv,
                               .names_only = true};
  const std::shared_ptr<Source> source = pool.Open(shard.address, options.password);
  for (const std::string& name : shard.ConstantNames()) See(name);
  RetryLostState([&] {
    const std::unique_ptr<TableReader> reader = source->OpenTable(request);
    for (const SourceColumn& column : reader->columns()) See(column.name);
    if (AllFound() || !reader->IsOfObjects()) return;
    reader->Survey();
    std::vector<std::string> fields;
    for (const SourceColumn& column : reader->columns()) {
      See(column.name);
      ListFields(column.name, column.type, fields);
    }
    std::erase_if(missing_, [&](const auto& named) {
      return named.second == "--type" && ListsName(fields, named.first);
    });
  });
}

bool NamedColumns::Find(SourcePool& pool, std::span<const Definition> tables) {
  std::exception_ptr failure;
  for (const Definition& table : tables) {
    for (const SourceSpec& spec : table.sources) {
      for (const Shard& shard : MatchShards(spec)) {
        if (AllFound()) return true;
        try {
          FindIn(pool, table, shard);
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
