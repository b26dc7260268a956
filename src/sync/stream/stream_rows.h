#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sync/source_rows.h"

namespace tarn {

// If a table's streams can be read a second time: the columns by which one of its rows is known
// there. They are none if the table has left them out.
std::optional<std::vector<std::string>> StreamIdentity(const TableVersion& table,
                                                       const TableLayout& layout);

// ReadSourceRows for a stream: what it still has, from where the table began.
SourceFindings ReadStreamRows(const TableVersion& table, const TableLayout& layout,
                              const Shard& shard, const Resources& resources, const BatchSink& sink,
                              const std::function<void()>& restart);

}  // namespace tarn
