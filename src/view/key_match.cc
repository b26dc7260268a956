#include "view/key_match.h"

#include <fmt/format.h>

#include <optional>
#include <ranges>
#include <utility>

#include "base/text.h"
#include "view/column_types.h"

namespace tarn {
namespace {

// Each costs a query, and further keys seldom skip more.
constexpr int kMostNarrowedKeys = 8;

// Whether values that `=` can match also come back from their text, and have one order in files and
// in queries.
bool CanNarrow(const MatchedKey& key, const DataType& stored) {
  return stored.SqlName() == key.type && stored.id != TypeId::kBlob && stored.id != TypeId::kJson;
}

// Such as "IN (1, 5)" or "BETWEEN 1 AND 900", or empty. REQUIRES: there are values, and no NULL.
std::string Narrowing(SqlSession& session, const std::string& relation, const MatchedKey& key) {
  constexpr size_t kMostListed = 50;
  constexpr size_t kLongestValue = 1000;
  TextRows rows = session.QueryText(
      fmt::format("SELECT DISTINCT {} FROM {} LIMIT {}", key.column, relation, kMostListed + 1));
  const bool is_range = rows.size() > kMostListed;
  if (is_range)
    rows =
        session.QueryText(fmt::format("SELECT min({0}), max({0}) FROM {1}", key.column, relation));
  std::vector<std::string> constants;
  for (const std::optional<std::string>& value : std::views::join(rows)) {
    if (value->size() > kLongestValue || value->find('\0') != std::string::npos) return "";
    constants.push_back(fmt::format("CAST({} AS {})", QuoteText(*value), key.type));
  }
  return is_range ? "BETWEEN " + Join(constants, " AND ") : "IN (" + Join(constants, ", ") + ")";
}

}  // namespace

KeyMatch::KeyMatch(SqlSession& session, std::string relation, std::vector<MatchedKey> keys)
    : session_(session), relation_(std::move(relation)), keys_(std::move(keys)) {
  std::string counts = "count(*)";
  for (const MatchedKey& key : keys_) counts += fmt::format(", count({})", key.column);
  const auto counted = session.QueryText(fmt::format("SELECT {} FROM {}", counts, relation_)).at(0);
  rows_ = std::stoll(*counted[0]);
  int narrowed = 0;
  for (size_t i = 0; i < keys_.size(); ++i) {
    const DataType type = StoredType(keys_[i].type).value();
    has_null_.push_back(counted[i + 1] != counted[0]);
    const bool equals = !has_null_[i] && !type.IsNested() && !type.IsFloat();
    condition_ += fmt::format(" AND {} {} wanted.{}", keys_[i].other,
                              equals ? "=" : "IS NOT DISTINCT FROM", keys_[i].column);
    const bool narrows =
        rows_ > 0 && equals && CanNarrow(keys_[i], type) && narrowed++ < kMostNarrowedKeys;
    narrowings_.push_back(narrows ? Narrowing(session, relation_, keys_[i]) : "");
    condition_ += AndNarrowed(i, keys_[i].other);
  }
}

std::string KeyMatch::AndNarrowed(size_t key, const std::string& value) const {
  return narrowings_[key].empty() ? "" : fmt::format(" AND ({}) {}", value, narrowings_[key]);
}

std::string KeyMatch::IsAmong(size_t key, const std::string& value) const {
  return fmt::format(
      "(({}) IN (SELECT {} FROM {}){})", value, keys_[key].column, relation_,
      has_null_[key] ? fmt::format(" OR ({}) IS NULL", value) : AndNarrowed(key, value));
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
