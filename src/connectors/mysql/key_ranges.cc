#include "connectors/mysql/key_ranges.h"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <optional>
#include <ranges>
#include <utility>

#include "base/text.h"
#include "connectors/values/numbers.h"
#include "connectors/values/value_text.h"

namespace tarn::mysql {
namespace {

std::string Literal(const KeyPart& part, std::string_view text) {
  if (!part.charset.empty()) return fmt::format("_{} x'{}'", part.charset, Hex(text));
  // A decimal in quotes would be compared as a double.
  const bool is_time = text.find_first_of("-:", 1) != std::string_view::npos;
  return is_time ? QuoteText(text) : std::string(text);
}

Int128 IntegerOf(std::string_view text) {
  return ToScaledInteger(Value::Bytes(Kind::kText, text), 20, 0).value();
}

// Spelled out part by part, as the server would use no index for (a, b) >= (1, 2).
std::string Compare(std::span<const KeyPart> key, std::string_view literals, bool at_or_after) {
  const std::string name = Backquote(key[0].name);
  const std::string_view literal = literals.substr(0, literals.find('\n'));
  const char* const sign = at_or_after != key[0].descending ? ">" : "<";
  if (key.size() == 1)
    return fmt::format("{} {}{} {}", name, sign, at_or_after ? "=" : "", literal);
  return fmt::format("({0} {1} {2} OR {0} = {2} AND {3})", name, sign, literal,
                     Compare(key.subspan(1), literals.substr(literal.size() + 1), at_or_after));
}

std::vector<Fetch> KeyFetches(const Relation& relation) {
  std::vector<Fetch> fetches;
  for (const KeyPart& part : relation.key) fetches.push_back(relation.fetches[part.fetch]);
  return fetches;
}

std::string SelectBoundaries(const Relation& relation, const std::string& condition) {
  const std::vector<Fetch> fetches = KeyFetches(relation);
  std::vector<std::string> parts;
  for (const Fetch& fetch : fetches) parts.push_back(fmt::format("CAST({} AS BINARY)", fetch.sql));
  const std::string text = parts.size() == 1 ? fetches[0].sql : "CONCAT(" + Join(parts, ", ") + ")";
  return relation.Select(
      fetches, fmt::format("{} AND CRC32({}) & {} = 0", condition, text, kRowsPerRange - 1));
}

void ReadBoundaries(Connection& connection, const Relation& relation, const std::string& select,
                    const std::function<void(const Boundary&)>& take) {
  std::vector<size_t> fields(relation.key.size());
  std::iota(fields.begin(), fields.end(), 0);
  const BoundaryTest test(relation.key, fields);
  std::optional<RowParser> parser;
  std::vector<Value> values(fields.size());
  std::string room;
  connection.Stream(
      select, [&](const std::vector<Field>& sent) { parser.emplace(sent, KeyFetches(relation)); },
      [&](std::string_view row) {
        room.resize(parser->TextRoom(row));
        parser->Parse(row, room.data(), values.data());
        if (Boundary boundary; test.Starts(*parser, boundary)) take(boundary);
      });
}

// Keys at even steps from the least to the greatest, if the table is dense enough in its first key
// column for those to part it evenly. That spares a pass over the table.
std::optional<std::vector<Int128>> EvenSteps(Connection& connection, const Relation& relation,
                                             int64_t rows) {
  constexpr int kSparsest = 8;
  const KeyPart& first = relation.key[0];
  if (!first.is_integer || first.descending) return std::nullopt;
  const Connection::TextRow ends = connection
                                       .Query(fmt::format("SELECT MIN({0}), MAX({0}) FROM {1}",
                                                          Backquote(first.name), relation.from))
                                       .at(0);
  const Int128 least = IntegerOf(ends[0].value_or("0"));
  const Int128 width = IntegerOf(ends[1].value_or("0")) - least + 1;
  const Int128 count = std::max<Int128>(width, relation.rows_estimate) / rows;
  if (width > Int128{kSparsest} * std::max(relation.rows_estimate, rows)) return std::nullopt;
  if (relation.key.size() > 1 && width < count * kRowsPerRange) return std::nullopt;
  std::vector<Int128> steps;
  for (Int128 i = 1; i < count; ++i) steps.push_back(least + (width * i / count));
  return steps;
}

}  // namespace

BoundaryTest::BoundaryTest(std::span<const KeyPart> key, std::vector<size_t> fields)
    : key_(key), fields_(std::move(fields)) {}

BoundaryTest::BoundaryTest(const Relation& relation) : key_(relation.key) {
  for (const KeyPart& part : key_) fields_.push_back(part.fetch);
}

bool BoundaryTest::Starts(const RowParser& parser, Boundary& boundary) const {
  uLong crc = 0;
  for (const size_t field : fields_) {
    const std::string_view text = parser.TextOf(field);
    crc = crc32_z(crc, reinterpret_cast<const Bytef*>(text.data()), text.size());
  }
  if (crc % kRowsPerRange != 0 || key_.empty()) return false;
  boundary.key.clear();
  for (size_t i = 0; i < key_.size(); ++i)
    boundary.key += Literal(key_[i], parser.TextOf(fields_[i])) + "\n";
  // Positions that rise with the rows are stored more tightly, and let a sync skip row groups.
  const bool counts = key_.size() == 1 && key_[0].is_integer;
  boundary.position = counts ? static_cast<Position>(IntegerOf(parser.TextOf(fields_[0])) >> 4)
                             : static_cast<Position>(crc / kRowsPerRange);
  return true;
}

std::string Within(const Relation& relation, const Span& span) {
  std::vector<std::string> limits;
  if (!span.from.key.empty()) limits.push_back(Compare(relation.key, span.from.key, true));
  if (!span.until.key.empty()) limits.push_back(Compare(relation.key, span.until.key, false));
  return limits.empty() ? "TRUE" : Join(limits, " AND ");
}

std::vector<Boundary> FindBoundaries(Connection& connection, const Relation& relation,
                                     const Span& span) {
  std::vector<Boundary> boundaries = {span.from};
  if (relation.key.empty()) return boundaries;
  ReadBoundaries(connection, relation, SelectBoundaries(relation, Within(relation, span)),
                 [&](const Boundary& next) {
                   if (next.key != span.from.key) boundaries.push_back(next);
                 });
  return boundaries;
}

std::vector<Span> SplitTable(Connection& connection, const Relation& relation, int64_t rows) {
  std::vector<Span> spans(1);
  if (relation.key.empty()) return spans;
  const auto cut = [&](const Boundary& boundary) {
    if (boundary.key == spans.back().from.key) return;
    spans.back().until = boundary;
    spans.push_back({.from = boundary});
  };
  if (const std::optional<std::vector<Int128>> steps = EvenSteps(connection, relation, rows)) {
    constexpr size_t kStepsInStatement = 100;
    std::vector<std::string> selects;
    for (const Int128 step : *steps) {
      const std::string after = fmt::format("{} >= {}", Backquote(relation.key[0].name), step);
      selects.push_back(fmt::format("({} LIMIT 1)", SelectBoundaries(relation, after)));
      if (selects.size() < kStepsInStatement && step != steps->back()) continue;
      const std::string select = Join(std::exchange(selects, {}), " UNION ALL ") + " ORDER BY 1";
      ReadBoundaries(connection, relation, select, cut);
    }
    return spans;
  }
  int64_t seen = 0;
  ReadBoundaries(connection, relation, SelectBoundaries(relation, "TRUE"),
                 [&](const Boundary& boundary) {
                   if (++seen % std::max<int64_t>(rows / kRowsPerRange, 1) == 0) cut(boundary);
                 });
  return spans;
}

}  // namespace tarn::mysql
