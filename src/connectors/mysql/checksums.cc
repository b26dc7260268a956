#include "connectors/mysql/checksums.h"

// OpenSSL's newer interface takes longer to start a hash than to compute one of a row.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <fmt/format.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

namespace tarn::mysql {
namespace {

// Ranges are summed many to a statement, as a round trip may take longer than one of them.
constexpr size_t kMostStatementBytes = 64 << 10;

uint64_t RowChecksum(std::string_view text) {
  SHA256_CTX state;
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256_Init(&state);
  SHA256_Update(&state, text.data(), text.size());
  SHA256_Final(digest.data(), &state);
  return (uint64_t{state.h[0]} << 32) | state.h[1];
}

}  // namespace

Position RangeSummer::Add(const RowParser& parser, std::string_view text) {
  if (Boundary start; test_.Starts(parser, start)) {
    if (open_.rows > 0) ended_.push_back(std::move(open_));
    open_ = {.start = std::move(start)};
  }
  ++open_.rows;
  open_.checksum += RowChecksum(text);
  return open_.start.position;
}

std::vector<RangeSum> RangeSummer::Finish() {
  if (open_.rows > 0) ended_.push_back(std::exchange(open_, {}));
  return std::move(ended_);
}

std::vector<RangeSum> SumOnServer(Connection& connection, const Relation& relation,
                                  const Span& span) {
  const std::string sum = fmt::format(
      "COUNT(*), SUM(CAST(CONV(LEFT(SHA2({}, 256), 16), 16, 10) AS UNSIGNED))"
      " % 18446744073709551616 FROM {}",
      RowTextSql(relation.fetches), relation.from);
  const std::vector<Boundary> starts = FindBoundaries(connection, relation, span);
  std::vector<RangeSum> sums(starts.size());
  std::string statement;
  for (size_t i = 0; i < starts.size(); ++i) {
    const bool is_last = i + 1 == starts.size();
    statement +=
        fmt::format("{}SELECT {}, {} WHERE {}", statement.empty() ? "" : " UNION ALL ", i, sum,
                    Within(relation, {starts[i], is_last ? span.until : starts[i + 1]}));
    if (!is_last && statement.size() < kMostStatementBytes) continue;
    for (const Connection::TextRow& row : connection.Query(std::exchange(statement, {}))) {
      const size_t range = std::stoull(*row[0]);
      sums.at(range) = {.start = starts.at(range),
                        .rows = std::stoll(*row[1]),
                        .checksum = std::stoull(row[2].value_or("0"))};
    }
    // A row whose text passes max_allowed_packet is left out of the sum, with only a warning.
    if (connection.warning_count() > 0) return SumByReading(connection, relation, span);
  }
  std::erase_if(sums, [](const RangeSum& range) { return range.rows == 0; });
  return sums;
}

std::vector<RangeSum> SumByReading(Connection& connection, const Relation& relation,
                                   const Span& span) {
  RangeSummer summer(relation);
  std::optional<RowParser> parser;
  std::vector<Value> values(relation.fetches.size());
  std::string room;
  connection.Stream(
      relation.Select(Within(relation, span)),
      [&](const std::vector<Field>& fields) { parser.emplace(fields, relation.fetches); },
      [&](std::string_view row) {
        room.resize(std::max(room.size(), parser->TextRoom(row)));
        summer.Add(*parser, parser->Parse(row, room.data(), values.data()));
      });
  return summer.Finish();
}

std::vector<Range> RangesOf(std::span<const RangeSum> sums) {
  std::vector<Range> parts;
  for (const RangeSum& sum : sums) {
    const Position position = sum.start.position;
    parts.push_back(
        {.positions = {.first = position, .last = position}, .fingerprint = sum.checksum});
  }
  return parts;
}

}  // namespace tarn::mysql
