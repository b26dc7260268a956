#pragma once

#include <string>

#include "catalog/table.h"

namespace tarn {

// What `status` must know of a table's Definition and Checkpoint. Their own readers are in sync/,
// which only the engine links.
struct TableOrigin {
  std::string rejects_of;    // The table whose bad rows it holds, if any.
  bool follows_log = false;  // --cdc
  bool is_stream = false;    // It has a position in a stream.

  static TableOrigin Of(const TableVersion& table);
};

}  // namespace tarn
