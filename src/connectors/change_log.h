#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/hash.h"
#include "connectors/source.h"

namespace tarn {

// What a lake's log is called in the database at `address`.
inline std::string LogName(const std::string& lake_uuid, const std::string& address) {
  return "tarn_" + WideHash(lake_uuid + address).ToHex().substr(0, 16);
}

// Where a table stands in a log. It holds every change after `position`.
struct LogStart {
  std::string position;    // The log's own text. Empty if it cannot follow the table.
  bool continues = false;  // It is the position that was asked for; else changes were missed.
  // Unless the Source is renewed, its readers may miss a change before `position`.
  bool needs_renewal = false;
  std::string note;  // For the report: why it does not continue.
};

// What happened to a table between a position and a reader's state.
struct LogChanges {
  std::string position;  // The one to go on from once the lake holds that state.
  bool any = false;
  // The keys of the rows that may have changed, in some of the reader's columns. Null if the log
  // cannot tell them, or if they are too many.
  std::shared_ptr<arrow::RecordBatch> keys;
  std::vector<Slice> slices;  // The reader's, of the rows that have those keys now.
};

// What a database records of its changes for one lake. It tells which rows changed; their values
// come from a TableReader. Failures throw kSource. Not thread-safe.
class ChangeLog {
 public:
  ChangeLog() = default;
  ChangeLog(const ChangeLog&) = delete;
  ChangeLog& operator=(const ChangeLog&) = delete;
  virtual ~ChangeLog() = default;

  // Has the database record the table's changes, from `position` on if it still can. That may wait
  // for other transactions. REQUIRES: no reader of the database is open.
  virtual LogStart Follow(const ReadRequest& request, const std::string& position) = 0;

  // Throws StateLost if `position` has stopped being good since Follow returned it.
  virtual LogChanges Read(TableReader& reader, const std::string& position) = 0;

  // Lets the database forget all that these positions do not need. With none, nothing of the log
  // is left there. REQUIRES: they are all that the lake has made durable.
  virtual void KeepOnly(std::span<const std::string> positions) = 0;

  // How many bytes the database has logged that it may not forget. Throws if the log is gone.
  virtual int64_t Lag() = 0;
};

}  // namespace tarn
