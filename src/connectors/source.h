#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "catalog/data_type.h"
#include "connectors/cursor.h"
#include "lake/rows.h"

namespace tarn {

// A column as a source will deliver it.
struct SourceColumn {
  std::string name;
  DataType type;
  std::string declared;  // The source's own name for its type.
  bool guessed = false;  // It declares no type and has held only NULL, so any type may follow.

  bool operator==(const SourceColumn& other) const = default;
};

// What to read of one table or query. Column names ignore case. A name that the table lacks is
// an error in `columns`; in the other fields it is passed over, as another shard may have it.
struct ReadRequest {
  std::string table;  // Empty if `query` is given.
  std::string query;
  std::vector<std::string> columns;  // In this order; empty for all.
  std::vector<std::string> exclude;
  // Those in `exclude` that a stream's table has not met yet. Its reader must meet them, or throw
  // kUsage: a misspelling would let the column through.
  std::vector<std::string> unmet;
  // --type: a name for ParseSqlType, or "epoch_s", "epoch_ms" or "julian". Never widened.
  std::map<std::string, std::string> types;
  std::string timezone;  // Of times that state none; empty for the source's default.
  // Where the source enforces no types: a column starts from its type here, not from the declared
  // one, unless it was `guessed` or its declaration has changed.
  std::vector<SourceColumn> known;
  // Whether a column that starts from `known` may widen to text. If not, it widens only without
  // loss, and other values make bad rows.
  bool may_become_text = true;
  bool keep_bad_rows = false;       // Deliver them as BadRow; else throw kData.
  bool apply_row_security = false;  // Take the rows that policies show; else refuse such a table.
  // Read through the system's own library, and none of tarn's fast paths. Positions are void.
  bool plain_reader = false;

  // Only files and standard input look at these.
  std::string format;                      // Empty to go by the names of the files.
  std::map<std::string, std::string> csv;  // --csv
  std::vector<std::string> key;            // Only the last row of each is delivered.
  // Any other column may be an excluded one that a file has renamed. Empty to let all in.
  std::vector<std::string> decided;
  bool is_repeated = false;  // `known` is just what this request delivered the last time.
  bool names_only = false;   // No row will be read, so no type need be settled.
};

struct BadRow {
  Position position = 0;
  std::string row;  // As a user would find it: "rowid 7".
  std::string column;
  std::string reason;
  std::string data;  // The whole row as a JSON object; bytes that are not text as {"hex": "..."}.
};

struct SourceBatch {
  // Has the reader's columns(), with the Arrow types of lake/arrow_types.h. It may be empty.
  Rows rows;
  std::vector<BadRow> bad_rows;
};

// The rows at some positions, and a hash that changes whenever they do.
struct Range {
  Interval positions;
  uint64_t fingerprint = 0;

  bool operator==(const Range& other) const = default;
};

// A share of the reading that one thread does at a time.
struct Slice {
  size_t id = 0;     // The reader's own.
  int64_t work = 0;  // About how many bytes it is in the source; 0 if unknown.
};

// Thrown by Read for a value that a wider type may hold. Call Survey, then read afresh.
struct TypeMisfit : std::exception {};

// Thrown by any call of a reader that had to give up its state, for one to let a writer through.
// Open the table again and start over; the source sees to it that this ends.
struct StateLost : std::exception {};

// Any call of a reader, and OpenTable, may also throw an Error of the kind kDropped. The caller
// ends the reader, waits and opens the table again, a bounded number of times; the same Source
// then connects afresh, and throws kDropped again if it cannot yet.

// One committed state of one table. It must not outlive its Source. Only Read is thread-safe.
class TableReader {
 public:
  TableReader() = default;
  TableReader(const TableReader&) = delete;
  TableReader& operator=(const TableReader&) = delete;
  virtual ~TableReader() = default;

  virtual const std::vector<SourceColumn>& columns() const = 0;
  // Whether the rows are JSON objects: only Survey finds all columns, and nested fields take types.
  virtual bool IsOfObjects() const { return false; }

  struct PrimaryKey {
    std::vector<std::string> columns;  // Empty if there is none.
    bool reusable = false;             // The source may give a deleted row's key to a new row.
  };
  virtual PrimaryKey primary_key() const = 0;

  // All that gives fingerprints their meaning, such as the schema and defaults. Fingerprints are
  // comparable only while this stays the same.
  virtual std::string Meaning() const = 0;
  // The part of that without which a row that was never written again could read otherwise.
  virtual std::string ValueMeaning() const { return Meaning(); }

  // A text that costs almost nothing to get, and is the same as an earlier one only if the rows
  // are too. Nullopt where that cannot be promised.
  virtual std::optional<std::string> Stamp() = 0;

  // Fingerprints the whole table, in parallel. The ranges are sorted and disjoint, and a position
  // outside them has no row. `previous` is what the last sync got. Nullopt if only reading can
  // tell what changed; then every row has the position 0.
  virtual std::optional<std::vector<Range>> Fingerprint(std::span<const Range> previous) = 0;

  // Splits the reading of the whole table, in its natural order, or of some of the ranges that
  // Fingerprint returned. A slice should be a few megabytes. It voids the slices planned before.
  virtual std::vector<Slice> Plan() = 0;
  virtual std::vector<Slice> Plan(std::span<const Range> ranges) = 0;
  // The same for at least the rows within `bound`. Their positions and fingerprints are void.
  virtual std::vector<Slice> PlanFrom(const CursorBound& /*bound*/) { return Plan(); }

  // Passes a slice's rows to `sink`, in order, in batches of a few megabytes at most (a single
  // row may be more). Calls at the same time have different `worker`s, below Resources::threads.
  // Returns the fingerprints of what it read, in any order; where a range lies in several slices,
  // their parts add up to Fingerprint's value.
  virtual std::vector<Range> Read(const Slice& slice, int worker,
                                  const std::function<void(SourceBatch)>& sink) = 0;

  // Looks at every row, in parallel, and widens columns() as far as the request allows. After it
  // Read throws no TypeMisfit, and the counts in Notes start again.
  virtual void Survey() = 0;

  // Sentences for the report: each type decision with its reason, and each conversion's count.
  virtual std::vector<std::string> Notes() const = 0;
};

struct SourceTable {
  std::string name;
  // Why a wildcard passes it over, such as "a view"; empty for an ordinary table.
  std::string skipped_as;
};

class ChangeLog;

// An open database. Only its ChangeLog writes there. Not thread-safe.
class Source {
 public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  virtual std::vector<SourceTable> ListTables() = 0;

  // One reader at a time. Where it holds up no writer, all readers of a Source see one state.
  // Locks that do hold up writers end with the reader.
  virtual std::unique_ptr<TableReader> OpenTable(const ReadRequest& request) = 0;

  // Has the next reader see the latest state. REQUIRES: no reader is open.
  virtual void Renew() {}

  // The log of that name, which need not exist yet and may outlive the Source. Throws kUsage
  // unless the system has logs.
  virtual std::unique_ptr<ChangeLog> OpenLog(const std::string& name);
};

}  // namespace tarn
