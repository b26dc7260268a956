#include "view/key_match.h"

#include <fmt/format.h>

#include <utility>

#include "base/text.h"
#include "view/column_types.h"

namespace tarn {

KeyMatch::KeyMatch(SqlSession& session, std::string relation, std::vector<MatchedKey> keys)
    : session_(session), relation_(std::move(relation)), keys_(std::move(keys)) {
  std::string counts = "count(*)";
  for (const MatchedKey& key : keys_) counts += fmt::format(", count({})", key.column);
  const auto counted = session.QueryText(fmt::format("SELECT {} FROM {}", counts, relation_)).at(0);
  rows_ = std::stoll(*counted[0]);
  for (size_t i = 0; i < keys_.size(); ++i) {
    const DataType type = StoredType(keys_[i].type).value();
    has_null_.push_back(counted[i + 1] != counted[0]);
    const bool equals = !has_null_[i] && !type.IsNested() && !type.IsFloat();
    condition_ += fmt::format(" AND {} {} wanted.{}", keys_[i].other,
                              equals ? "=" : "IS NOT DISTINCT FROM", keys_[i].column);
  }
}

std::string KeyMatch::IsAmong(size_t key, const std::string& value) const {
  return fmt::format("(({}) IN (SELECT {} FROM {}){})", value, keys_[key].column, relation_,
                     has_null_[key] ? fmt::format(" OR ({}) IS NULL", value) : "");
}

std::vector<DataFile> KeyMatch::FilesOf(const StoredRows& stored) const {
  std::vector<size_t> columns;
  std::vector<std::string> names;
  for (const MatchedKey& key : keys_) {
    if (!stored.layout().IsPartitionKey(key.stored)) continue;
    columns.push_back(key.stored);
    names.push_back(key.column);
  }
  if (columns.empty()) return stored.files();
  const TextRows values =
      session_.QueryText(fmt::format("SELECT DISTINCT {} FROM {}", Join(names, ", "), relation_));
  return stored.FilesOf(columns, {values.begin(), values.end()});
}

bool IsSmall(const StoredRows& stored) {
  return stored.files().size() == 1 && stored.files()[0].rows <= kRowGroupRows;
}

std::string BlindMatch(std::span<const MatchedKey> keys) {
  std::string condition = "true";
  for (const MatchedKey& key : keys) {
    condition += fmt::format(" AND {} IS NOT DISTINCT FROM wanted.{}", key.other, key.column);
  }
  return condition;
}

}  // namespace tarn
