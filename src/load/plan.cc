#include "load/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "base/units.h"
#include "connectors/names_of.h"
#include "connectors/target_sql.h"
#include "load/value_limits.h"

namespace tarn {
namespace {

using Names = std::vector<std::string>;

Error Refusal(std::string message, std::string hint) {
  return Error(ErrorKind::kData, std::move(message)).WithHint(std::move(hint));
}

// As FindName, but refuses a name that could mean two.
std::optional<size_t> MatchName(const std::string& name, const Names& names) {
  if (const std::optional<size_t> found = FindName(name, names)) return found;
  Names alike = names;
  std::erase_if(alike, [&](const std::string& other) { return !EqualsIgnoringCase(other, name); });
  if (alike.empty()) return std::nullopt;
  throw Refusal(fmt::format("'{}' could mean column '{}' or '{}'", name, alike[0], alike[1]),
                "spell it as the table does");
}

void CheckNewNames(const TableName& table, const Names& columns, const TargetLimits& limits) {
  if (limits.columns > 0 && std::ssize(columns) > limits.columns) {
    throw Refusal(fmt::format("the query has {}, and a table in {} can have {}",
                              FormatCount(std::ssize(columns), "column"), limits.system,
                              FormatCount(limits.columns)),
                  "select fewer");
  }
  std::map<std::string, std::string> seen;
  Names too_long;
  const auto check_length = [&](const std::string& name) {
    if (limits.name_length > 0 && LengthOf(name, limits.name_unit) > limits.name_length) {
      too_long.push_back(fmt::format("'{}'", name));
    }
  };
  check_length(table.name);
  for (const std::string& name : columns) {
    if (const auto [other, is_new] = seen.emplace(Lowercase(name), name); !is_new) {
      throw Refusal(
          fmt::format("the query has two columns named '{}' and '{}'", other->second, name),
          "rename one with AS");
    }
    check_length(name);
  }
  if (too_long.empty()) return;
  // A name that just fits collides with a longer one that would be cut to it.
  for (const std::string& name : columns) {
    const auto extends = [&](const std::string& other) {
      return other != name && other.starts_with(name);
    };
    if (LengthOf(name, limits.name_unit) == limits.name_length &&
        std::ranges::any_of(columns, extends)) {
      too_long.push_back(fmt::format("'{}'", name));
    }
  }
  throw Refusal(
      fmt::format("{} keeps only {} of a name, too few for {}", limits.system,
                  DescribeLength(limits.name_length, limits.name_unit), Join(too_long, " and ")),
      "give shorter names, with AS or --table");
}

std::vector<size_t> FindKey(const Names& key, const Names& names) {
  std::vector<size_t> indexes;
  for (const std::string& name : key) {
    const std::optional<size_t> index = MatchName(name, names);
    if (!index) {
      throw Refusal(fmt::format("the key column '{}' is not among those loaded", name),
                    SuggestName(name, names, "loaded columns"));
    }
    if (std::ranges::count(indexes, *index) == 0) indexes.push_back(*index);
  }
  return indexes;
}

// Whether replacing `existing` would change only its rows, so that its indexes and grants can stay.
bool HasDefinition(const TargetTable& existing, const TargetTable& wanted) {
  const auto is_same = [](const TargetColumn& there, const TargetColumn& asked) {
    return there.name == asked.name && !there.computed &&
           there.declared == asked.declared.substr(0, asked.declared.find(" COLLATE "));
  };
  return std::ranges::equal(existing.columns, wanted.columns, is_same) &&
         (wanted.primary_key.empty() ||
          std::ranges::is_permutation(wanted.primary_key, existing.primary_key));
}

// `old` is the table that is replaced, whose key and NOT NULLs go on where they can.
void DefineTable(const LoadRequest& request, const std::vector<QueryColumn>& columns,
                 const TargetTable& old, LoadTarget& target, LoadPlan& plan) {
  const Names names = NamesOf(columns);
  CheckNewNames(plan.table.name, names, target.limits());
  if (request.mode == LoadMode::kUpsert && request.key.empty()) {
    throw Error(ErrorKind::kUsage, "the table is missing, so it has no key for an upsert")
        .WithHint("name its key with --key");
  }
  const auto remains = [&](const std::string& name) { return FindName(name, names).has_value(); };
  const bool keeps_key = request.key.empty() && std::ranges::all_of(old.primary_key, remains);
  const std::vector<size_t> key = FindKey(keeps_key ? old.primary_key : request.key, names);
  for (const size_t index : key) plan.table.primary_key.push_back(names[index]);
  for (size_t i = 0; i < columns.size(); ++i) {
    const bool in_key = std::ranges::count(key, i) > 0;
    const TargetColumn* const was = FindColumn(old, names[i]);
    plan.table.columns.push_back({.name = names[i],
                                  .declared = target.DeclaredTypeFor(columns[i], in_key),
                                  .not_null = in_key || (was != nullptr && was->not_null),
                                  .has_default = was != nullptr && was->has_default});
    plan.columns.push_back({.source = columns[i], .target = plan.table.columns.back(), .field = i});
  }
}

void MatchByPosition(const std::vector<QueryColumn>& columns, LoadPlan& plan) {
  for (const TargetColumn& column : plan.table.columns) {
    const size_t field = plan.columns.size();
    if (column.computed || field == columns.size()) continue;
    plan.columns.push_back({.source = columns[field], .target = column, .field = field});
  }
  if (plan.columns.size() == columns.size()) return;
  throw Refusal(fmt::format("the query has {}, and the table takes {}",
                            FormatCount(std::ssize(columns), "column"), plan.columns.size()),
                "select fewer, or match them with --map name");
}

void MatchByName(const std::vector<QueryColumn>& columns, bool all, LoadPlan& plan, Names& notes) {
  const Names names = NamesOf(plan.table.columns);
  std::map<size_t, std::string> taken;
  Names left_out;
  for (size_t field = 0; field < columns.size(); ++field) {
    const std::string& name = columns[field].name;
    const std::optional<size_t> index = MatchName(name, names);
    if (!index || plan.table.columns[*index].computed) {
      left_out.push_back(name);
      if (!all) continue;
      throw Refusal(
          fmt::format("the table {} column '{}'", index ? "computes its" : "has no", name),
          (index ? "" : SuggestName(name, names, "columns") + "; else ") +
              "leave it out of the query, or give --map common");
    }
    if (const auto [other, is_new] = taken.emplace(*index, name); !is_new) {
      throw Refusal(fmt::format("the query's columns '{}' and '{}' both match column '{}'",
                                other->second, name, names[*index]),
                    "rename or drop one");
    }
    plan.columns.push_back(
        {.source = columns[field], .target = plan.table.columns[*index], .field = field});
  }
  if (plan.columns.empty()) {
    throw Refusal("the query and the table have no column name in common",
                  "rename columns with AS, or give --map position");
  }
  if (!left_out.empty()) notes.push_back("left out, for want of a match: " + Join(left_out, ", "));
}

Names LoadedNames(const LoadPlan& plan) {
  Names names;
  for (const LoadedColumn& column : plan.columns) names.push_back(column.target.name);
  return names;
}

void ChooseKey(const Names& stated, LoadPlan& plan) {
  const TargetTable& table = plan.table;
  if (stated.empty() && table.primary_key.empty()) {
    throw Error(ErrorKind::kUsage, "the table has no primary key for an upsert to go by")
        .WithHint("name the columns of a unique index with --key");
  }
  const Names loaded = LoadedNames(plan);
  plan.key = FindKey(stated.empty() ? table.primary_key : stated, loaded);
  const Names key = KeyNames(plan);
  const auto is_key = [&](const Names& unique) { return std::ranges::is_permutation(unique, key); };
  if (is_key(table.primary_key) || std::ranges::any_of(table.unique_keys, is_key)) return;
  throw Refusal(fmt::format("the table has no unique key on ({})", Join(key, ", ")),
                "create a unique index on just those columns, or name another --key");
}

void CheckLeftOut(const LoadPlan& plan) {
  const Names loaded = LoadedNames(plan);
  for (const TargetColumn& column : plan.table.columns) {
    if (column.not_null && !column.has_default && !column.computed &&
        std::ranges::count(loaded, column.name) == 0) {
      throw Refusal(
          fmt::format("column '{}' is NOT NULL and has no default, and the query lacks it",
                      column.name),
          "add it to the query");
    }
  }
}

}  // namespace

LoadPlan PlanLoad(const LoadRequest& request, const TableName& name,
                  const std::vector<QueryColumn>& columns, LoadTarget& target, Names& notes) {
  const std::optional<TargetTable> existing = target.Describe(name);
  if (!existing && !request.may_create) {
    throw Refusal("there is no such table", "create it first, or check --table");
  }
  LoadPlan plan = {.table = {.name = existing ? existing->name : name},
                   .described = existing,
                   .mode = existing ? request.mode : LoadMode::kAppend};
  if (plan.missing() || plan.mode == LoadMode::kReplace) {
    DefineTable(request, columns, existing.value_or(TargetTable()), target, plan);
    if (existing && HasDefinition(*existing, plan.table)) {
      plan.mode = LoadMode::kTruncate;
      plan.table = *existing;
      for (LoadedColumn& column : plan.columns) column.target = existing->columns[column.field];
    }
  } else {
    plan.table = *existing;
    if (request.match == ColumnMatch::kPosition) {
      MatchByPosition(columns, plan);
    } else {
      MatchByName(columns, request.match == ColumnMatch::kName, plan, notes);
    }
    // An upsert that only updates needs none of the other columns.
    if (plan.mode == LoadMode::kUpsert) {
      ChooseKey(request.key, plan);
    } else {
      CheckLeftOut(plan);
    }
  }
  for (LoadedColumn& column : plan.columns)
    column.form = target.FormFor(column.target, column.source);
  return plan;
}

}  // namespace tarn
