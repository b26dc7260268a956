#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/resources.h"
#include "catalog/table.h"
#include "connectors/source.h"
#include "sync/plan/shards.h"
#include "sync/source_pool.h"

namespace tarn {

// What reading a shard found besides its rows.
struct SourceFindings {
  int64_t bad_rows = 0;  // Left out, as they are from the table.
  // Sentences: how the source no longer fits the table, such as by a new column or a bad row that
  // a sync would refuse. Where there is one, rows or values may have been left out.
  std::vector<std::string> problems;
};

// Sentences: how the columns that a source has `now` differ from the table's, and from its own
// before.
std::vector<std::string> CompareColumns(std::span<const SourceColumn> now,
                                        std::span<const SourceColumn> before,
                                        const TableLayout& layout);

// The shards that a table's sources stand for now, and those that it has read before.
// REQUIRES: it is neither dropped nor a table of bad rows.
std::vector<Shard> ShardsOf(const TableVersion& table);

using BatchSink = std::function<void(const std::shared_ptr<arrow::RecordBatch>&, int worker)>;

// Passes the rows that a sync would give the table from one shard now to `sink`, in `layout`, from
// several threads. It uses no fingerprint and no fast path. If it must start the shard over, it
// calls `restart` first, and the rows so far are void. Throws kSource.
//
// Given the table's folder of `positions`, it does use fingerprints, to leave out rows that the
// table is known to hold.
SourceFindings ReadSourceRows(const TableVersion& table, const TableLayout& layout,
                              const Shard& shard, const Resources& resources, SourcePool& sources,
                              const BatchSink& sink, const std::function<void()>& restart,
                              const std::string& positions = "");

}  // namespace tarn
