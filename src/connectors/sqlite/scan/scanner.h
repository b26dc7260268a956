#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/resources.h"
#include "connectors/source.h"
#include "connectors/sqlite/file/snapshot.h"
#include "connectors/sqlite/relation.h"
#include "connectors/values/row_block.h"

namespace tarn::sqlite {

// A way to get a relation's values as SQLite has them. A block has the relation's columns, and a
// row's id is its rowid if it has one. Only Scan is thread-safe.
class Scanner {
 public:
  // A block is good only during the call.
  using Sink = std::function<void(RowBlock&)>;

  // The work of one Slice.
  struct Share {
    // The table's pages from one to another, both included, in the file's order.
    struct Stretch {
      PageNumber first = 0;
      PageNumber last = 0;
    };
    std::vector<Stretch> stretches;
    int64_t bytes = 0;
  };

  Scanner() = default;
  Scanner(const Scanner&) = delete;
  Scanner& operator=(const Scanner&) = delete;
  virtual ~Scanner() = default;

  // Shows a few rows at little cost. Returns true if there are no others.
  virtual bool Sample(const std::function<void(const RowBlock&)>& look) = 0;

  // These are TableReader's Fingerprint, Plan and Read.
  virtual std::optional<std::vector<Range>> Fingerprint() = 0;
  virtual std::vector<Share> Split(std::optional<std::span<const Range>> ranges) = 0;
  virtual std::vector<Range> Scan(const Share& share, int worker, const Sink& sink) = 0;
};

// The arguments of both must outlive the result.

// Decodes a stored table's pages, in parallel. A row's position is the number of its page. Rows
// come in the order of their keys, or of the file if the pages are more than MostRanges. Returns
// null for what only libsqlite can read.
std::unique_ptr<Scanner> MakePageScanner(const Snapshot& snapshot, const Relation& relation,
                                         const Resources& resources);

// Steps through Relation::select, as one share. Rows without a rowid are numbered from 1.
std::unique_ptr<Scanner> MakeStatementScanner(const Snapshot& snapshot, const Relation& relation);

}  // namespace tarn::sqlite
