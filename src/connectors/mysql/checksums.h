#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "connectors/mysql/connection.h"
#include "connectors/mysql/key_ranges.h"
#include "connectors/mysql/relation.h"
#include "connectors/source.h"

// A range's checksum is the sum, over its rows, of the first 64 bits of the SHA-256 of the row's
// text (see row_parser.h). MySQL 9 has no other hash but CRC-32, which is linear. The server and
// tarn get the same sums, so a first sync has them without asking.
namespace tarn::mysql {

struct RangeSum {
  Boundary start;
  int64_t rows = 0;
  uint64_t checksum = 0;
};

// Sums the ranges of the rows that a RowParser reads, which are whole ranges in the key's order.
class RangeSummer {
 public:
  explicit RangeSummer(const Relation& relation) : test_(relation) {}

  // Returns the position of the parser's last row, which has that `text`.
  Position Add(const RowParser& parser, std::string_view text);

  // In order, and none empty.
  std::vector<RangeSum> Finish();

 private:
  BoundaryTest test_;
  std::vector<RangeSum> ended_;
  RangeSum open_;
};

// The ranges of a span, in order and none empty. The first way sends a few bytes for each, and the
// second sends the rows, which takes the server less time.
std::vector<RangeSum> SumOnServer(Connection& connection, const Relation& relation,
                                  const Span& span);
std::vector<RangeSum> SumByReading(Connection& connection, const Relation& relation,
                                   const Span& span);

// In the same order. Several may have one position.
std::vector<Range> RangesOf(std::span<const RangeSum> sums);

}  // namespace tarn::mysql
