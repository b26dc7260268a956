#include "connectors/postgres/page_ranges.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "base/hash.h"
#include "connectors/postgres/types/binary_form.h"

namespace tarn::postgres {
namespace {

// A position is a leaf's oid, and then this many bits for the page.
constexpr int kPageBits = 31;

Position PositionOf(const Leaf& leaf, int64_t page) {
  return (int64_t{leaf.oid} << kPageBits) + page;
}

int64_t PageOf(Position position) { return position & ((int64_t{1} << kPageBits) - 1); }

// A number that stands for xmin. Before version 18 only its distance from another id is one.
std::string_view XminNumber(int server_version) {
  return server_version >= 180'000 ? "hashxid(t.xmin)"
                                   : "(age(t.xmin) - (SELECT age('3'::xid)::int8)) & 4294967295";
}

}  // namespace

void PageSlice::Add(int64_t page) {
  if (scattered.empty() && page != first_page + pages) {
    scattered.resize(pages);
    std::iota(scattered.begin(), scattered.end(), first_page);
  }
  if (!scattered.empty()) scattered.push_back(page);
  ++pages;
}

void CopyRows(Connection& connection, const std::string& select,
              const std::function<void(std::string_view)>& take) {
  connection.StartCopy(fmt::format("COPY ({}) TO STDOUT (FORMAT binary)", select));
  bool begun = false;
  connection.ReadCopy([&](std::string_view row) {
    if (!std::exchange(begun, true)) {
      constexpr size_t kSignatureAndFlags = 15;
      if (!TakeBytes(row, kSignatureAndFlags).starts_with("PGCOPY")) ThrowGarbled();
      TakeValue(row);  // The header's extension.
    }
    if (!row.empty() && Take<int16_t>(row) >= 0) take(row);
  });
}

PageRanges::PageRanges(const Relation& relation)
    : relation_(&relation), leaves_(relation.leaves.value()) {}

int64_t PageRanges::PagesPer(int64_t bytes, const Leaf& leaf) const {
  return std::max<int64_t>(bytes / (relation_->page_bytes * leaf.weight), 1);
}

int64_t PageRanges::BytesOf(const PageSlice& slice) const {
  return slice.pages * relation_->page_bytes * slice.leaf->weight;
}

std::vector<PageSlice> PageRanges::Split(int64_t bytes) const {
  std::vector<PageSlice> slices;
  for (const Leaf& leaf : leaves_) {
    const int64_t most = PagesPer(bytes, leaf);
    for (int64_t page = 0; page < leaf.pages; page += most)
      slices.push_back(
          {.leaf = &leaf, .first_page = page, .pages = std::min(most, leaf.pages - page)});
  }
  return slices;
}

std::vector<PageSlice> PageRanges::Split(int64_t bytes, std::span<const Range> ranges) const {
  std::vector<PageSlice> slices;
  const auto add = [&](const Leaf& leaf, int64_t page) {
    if (slices.empty() || slices.back().leaf != &leaf ||
        slices.back().pages == PagesPer(bytes, leaf))
      slices.push_back({.leaf = &leaf, .first_page = page});
    slices.back().Add(page);
  };
  for (const Range& range : ranges) {
    const auto [first, last] = range.positions;
    // A wide range may hold several leaves.
    for (auto leaf = std::ranges::lower_bound(leaves_, first >> kPageBits, {}, &Leaf::oid);
         leaf != leaves_.end() && PositionOf(*leaf, 0) <= last; ++leaf) {
      const Position start = PositionOf(*leaf, 0);
      const int64_t end = std::min(last - start + 1, leaf->pages);
      for (int64_t page = std::max<int64_t>(first - start, 0); page < end; ++page) add(*leaf, page);
    }
  }
  return slices;
}

std::string PageRanges::ForEachPage(const PageSlice& slice, std::string_view list) const {
  const std::string pages =
      slice.scattered.empty()
          ? fmt::format("generate_series({}, {})", slice.first_page,
                        slice.first_page + slice.pages - 1)
          : fmt::format("unnest('{{{}}}'::int[])", fmt::join(slice.scattered, ","));
  // OFFSET keeps the planner from joining the two in another order.
  return fmt::format(
      "{} AS pages(page), LATERAL (SELECT {} FROM {} AS t "
      "WHERE t.ctid >= pg_catalog.concat('(', pages.page, ',0)')::tid "
      "AND t.ctid < pg_catalog.concat('(', pages.page + 1, ',0)')::tid {} OFFSET 0) AS part",
      pages, list, slice.leaf->from, slice.leaf->filter);
}

std::vector<CountedRange> PageRanges::Fingerprint(Connection& connection,
                                                  const PageSlice& slice) const {
  constexpr size_t kCountAndHash = 12;
  const std::string sums =
      fmt::format("count(*)::int AS n, coalesce(bit_xor(hashtidextended(t.ctid, {})), 0) AS hash",
                  XminNumber(relation_->server_version));
  std::string packed;
  CopyRows(connection,
           "SELECT string_agg(int4send(n) || int8send(hash), '' ORDER BY page) FROM " +
               ForEachPage(slice, sums),
           [&](std::string_view row) { packed = TakeValue(row).value_or(""); });

  std::vector<CountedRange> ranges;
  std::string_view rest = packed;
  for (int64_t i = 0; i < slice.pages; ++i) {
    std::string_view sum = TakeBytes(rest, kCountAndHash);
    const uint64_t fingerprint = Hash64(sum, slice.leaf->salt);
    const int64_t rows = Take<int32_t>(sum);
    const Position page = PositionOf(
        *slice.leaf, slice.scattered.empty() ? slice.first_page + i : slice.scattered[i]);
    const Interval positions = {.first = page, .last = page};
    if (rows > 0)
      ranges.push_back(
          {.range = {.positions = positions, .fingerprint = fingerprint}, .rows = rows});
  }
  return ranges;
}

std::string PageRanges::Select(const PageSlice& slice) const {
  if (!slice.scattered.empty())
    return "SELECT part.* FROM " + ForEachPage(slice, relation_->select_list);
  return fmt::format("SELECT {} FROM {} AS t WHERE t.ctid >= '({},0)' AND t.ctid < '({},0)' {}",
                     relation_->select_list, slice.leaf->from, slice.first_page,
                     slice.first_page + slice.pages, slice.leaf->filter);
}

std::string PageRanges::Describe(const PageSlice& slice, Position position) {
  return fmt::format("page {} of {}", PageOf(position), slice.leaf->name);
}

}  // namespace tarn::postgres
