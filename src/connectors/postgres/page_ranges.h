#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/postgres/relation.h"

// A range is a few pages of one leaf, and all its rows have the position of its first page.
namespace tarn::postgres {

// Some ranges of one leaf, in order, which one statement reads.
struct PageSlice {
  const Leaf* leaf = nullptr;
  int64_t first_page = 0;
  int64_t ranges = 0;
  std::vector<int64_t> scattered;  // The first page of each, unless they adjoin.
};

struct CountedRange {
  Range range;
  int64_t rows = 0;
};

// Runs a binary COPY of `select`, and passes on each row after its count of fields.
void CopyRows(Connection& connection, const std::string& select,
              const std::function<void(std::string_view)>& take);

class PageRanges {
 public:
  // `relation` must have leaves, and outlive it. Ranges stay as wide as `previous` where they can.
  PageRanges(const Relation& relation, std::span<const Range> previous);

  // Slices of about `bytes` each, of all ranges or of some.
  std::vector<PageSlice> Split(int64_t bytes) const;
  std::vector<PageSlice> Split(int64_t bytes, std::span<const Range> ranges) const;
  int64_t BytesOf(const PageSlice& slice) const;

  // Has the server hash the place and the writing transaction of each row. Leaves out the ranges
  // that have none.
  std::vector<CountedRange> Fingerprint(Connection& connection, const PageSlice& slice) const;
  // A query for the slice's rows, in the order of its ranges.
  std::string Select(const PageSlice& slice) const;

  // For messages: "page 7 of public.t".
  static std::string Describe(const PageSlice& slice, Position position);

 private:
  int64_t RangesPer(int64_t bytes, const Leaf& leaf) const;
  // A FROM list that gives `ranges`, and for each of them `list` of its rows as `part`.
  std::string ForEachRange(const PageSlice& slice, std::string_view list) const;

  const Relation* relation_;
  std::span<const Leaf> leaves_;
  int64_t width_ = 1;  // In pages.
};

}  // namespace tarn::postgres
