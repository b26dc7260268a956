#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/postgres/relation.h"

// A row's position is its leaf and its page.
namespace tarn::postgres {

// Some pages of one leaf, in order, which one statement reads.
struct PageSlice {
  const Leaf* leaf = nullptr;
  int64_t first_page = 0;
  int64_t pages = 0;
  std::vector<int64_t> scattered;  // Each of them, unless they adjoin.

  void Add(int64_t page);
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
  // `relation` must have leaves, and outlive it.
  explicit PageRanges(const Relation& relation);

  // Slices of about `bytes` each, of all pages or of those in some ranges.
  std::vector<PageSlice> Split(int64_t bytes) const;
  std::vector<PageSlice> Split(int64_t bytes, std::span<const Range> ranges) const;
  int64_t BytesOf(const PageSlice& slice) const;

  // Has the server hash the place and the writing transaction of each row. Leaves out the pages
  // that have none.
  std::vector<CountedRange> Fingerprint(Connection& connection, const PageSlice& slice) const;
  // A query for the slice's rows, in the order of its pages.
  std::string Select(const PageSlice& slice) const;

  // For messages: "page 7 of public.t".
  static std::string Describe(const PageSlice& slice, Position position);

 private:
  int64_t PagesPer(int64_t bytes, const Leaf& leaf) const;
  // A FROM list that gives `pages`, and for each of them `list` of its rows as `part`.
  std::string ForEachPage(const PageSlice& slice, std::string_view list) const;

  const Relation* relation_;
  std::span<const Leaf> leaves_;
};

}  // namespace tarn::postgres
