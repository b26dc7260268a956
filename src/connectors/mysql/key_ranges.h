#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "connectors/mysql/connection.h"
#include "connectors/mysql/relation.h"
#include "connectors/mysql/row_parser.h"
#include "lake/rows.h"

// A table's rows fall into ranges, in the order of its key. A row starts one if the CRC-32 of its
// key is a multiple of 256. So ranges are small whatever the key's type and spread, an insert or a
// delete moves no other range, and both ends can tell the ranges with nothing stored.
namespace tarn::mysql {

inline constexpr int64_t kRowsPerRange = 256;

// The first row of a range, or by default the start of the table.
struct Boundary {
  std::string key;  // A literal for each part, each followed by a line feed.
  // Of the range's rows. Ranges may share one, and then count as a single Range.
  Position position = 0;
};

// The rows from one boundary up to another, or to the end of the table if that is the default one.
struct Span {
  Boundary from;
  Boundary until;
};

// Knows the boundaries among the rows that a RowParser reads.
class BoundaryTest {
 public:
  // `fields` are those of the key's parts, among the parser's.
  BoundaryTest(std::span<const KeyPart> key, std::vector<size_t> fields);
  // For rows of all of the relation's fetches.
  explicit BoundaryTest(const Relation& relation);

  // Whether the parser's last row starts a range. If so, it sets `boundary`.
  bool Starts(const RowParser& parser, Boundary& boundary) const;

 private:
  std::span<const KeyPart> key_;
  std::vector<size_t> fields_;
};

// For WHERE.
std::string Within(const Relation& relation, const Span& span);

// The ranges of a span, as the server finds them. The first starts with the span, and may be empty.
std::vector<Boundary> FindBoundaries(Connection& connection, const Relation& relation,
                                     const Span& span);

// Cuts the table into spans of about `rows` rows, in order.
std::vector<Span> SplitTable(Connection& connection, const Relation& relation, int64_t rows);

}  // namespace tarn::mysql
