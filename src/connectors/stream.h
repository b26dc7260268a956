#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/source.h"

// A stream delivers each row once, where a Source shows a state. Its rows exist only in the lake,
// which commits them together with a position that means something only to the stream.
namespace tarn {

// What holds for every stream of a system. It is known without a connection.
struct StreamTraits {
  std::string table;            // The default name in the lake; empty if --as must give one.
  bool keeps_bad_rows = false;  // The default of --bad-rows.
  // The columns that tell a row from every other. Empty if rows cannot be read a second time.
  std::vector<std::string> identity;
  // The columns by which a deletion names its rows. Empty if there are no deletions.
  std::vector<std::string> deletion_key;
  std::vector<Column> origin;  // What the table of rejects says of each row, besides BadRow.
};

// The options of one run that only streams take, and that a lake does not remember.
struct StreamFlags {
  bool accept_gap = false;
  std::string batch_id;
};

struct StreamRequest {
  // Its `table` and `query` are empty, and `known` has the table's columns so far.
  ReadRequest read;
  std::string position;  // What StreamReader::Finish gave for the last commit; empty at first.
  std::string start;     // --start
  StreamFlags flags;

  // What the table does with some columns. A stream that finds its columns as it goes should
  // deliver these from the first batch on, and set rows that do not suit them apart as bad.
  std::vector<std::string> key;       // Without one, a deletion is delivered as a row.
  std::vector<std::string> times;     // Date parts are taken of these.
  std::vector<std::string> folders;   // The table is partitioned by these.
  std::vector<std::string> reserved;  // The names of constants and date parts.

  bool named = false;      // This run was given the stream's address; else the lake remembered it.
  bool full = false;       // --full: it may go on where another stream has taken this one's place.
  bool rereads = false;    // Deliver again what is still there. Only where there is an identity.
  bool new_start = false;  // With `rereads`: --start has changed.
  bool follows = false;    // Another request will soon go on where this one ends.
};

// Rows that have the same columns, and fit in the memory limit if the stream holds them.
struct StreamBatch {
  // The types that the table is to have: the lake's rows are converted, or the sync is refused. A
  // column of the table that is not among them is NULL in these rows.
  std::vector<SourceColumn> columns;
  size_t slices = 0;
  bool starts_over = false;  // The reader's earlier batches are void, and their rows come again.
};

struct StreamRows {
  // These have the batch's columns, each in a type that ConvertExactly turns into the stated one,
  // and may be null. Positions matter only under a key: of a reader's rows with the same key, the
  // one at the greatest position wins. They are not negative.
  Rows rows;
  // These have just StreamTraits::deletion_key. Each removes the rows before it with those values.
  Rows deletions;
  std::vector<BadRow> bad_rows;
  std::shared_ptr<arrow::RecordBatch> bad_origins;  // StreamTraits::origin, for each bad row.
};

// Reads from a position to where the stream ended when the reader was opened. It must not outlive
// its Stream. Only Read is thread-safe.
class StreamReader {
 public:
  StreamReader() = default;
  StreamReader(const StreamReader&) = delete;
  StreamReader& operator=(const StreamReader&) = delete;
  virtual ~StreamReader() = default;

  // Nullopt at the end, which may come at once. A caller may also stop after any batch.
  virtual std::optional<StreamBatch> Next() = 0;

  // Passes one slice of the last batch to `sink`, a few megabytes at a time. Each slice is read
  // once. Calls at the same time have different `worker`s, below Resources::threads.
  virtual void Read(size_t slice, int worker, const std::function<void(StreamRows)>& sink) = 0;

  // The position after the batches so far, which have all been read: UTF-8 text, not empty once a
  // batch was delivered. It is the last chance to refuse them. Reading may go on, and a batch
  // that starts over then goes back only to here.
  virtual std::string Finish() = 0;

  // Sentences for the report, after Finish.
  virtual std::vector<std::string> Notes() const = 0;
};

// It connects when it must, and stays open between the commits of --follow. Failures throw kSource;
// after kDropped or StateLost, a new reader may succeed. Not thread-safe.
class Stream {
 public:
  Stream() = default;
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  virtual ~Stream() = default;

  // One reader at a time. The position need not be the one that the last reader reached.
  virtual std::unique_ptr<StreamReader> Open(const StreamRequest& request) = 0;

  // About how many rows come after `position`, if that can be told.
  virtual std::optional<int64_t> Lag(const std::string& /*position*/) { return std::nullopt; }
};

// --option, secrets included.
using StreamOptions = std::map<std::string, std::string>;

}  // namespace tarn
