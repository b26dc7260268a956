#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "catalog/data_type.h"

// A database that `tarn load` writes. The job in load/ matches columns, converts values and refuses
// those that would change. A target says what it can hold, and writes what it is handed.
namespace tarn {

enum class LoadMode : uint8_t {
  kAppend,
  kTruncate,  // The table keeps its definition and all that is bound to it.
  kReplace,   // The table gets the query's columns. Refused if other objects depend on it.
  kUpsert,    // A row whose key is there already sets that row's loaded columns, and no others.
};

struct TableName {
  std::string schema;  // Empty for the connection's default.
  std::string name;
};

// A column of the query's result.
struct QueryColumn {
  std::string name;
  // The nearest type of a lake: DECIMAL(38,0) for HUGEINT, microseconds for every time, a list for
  // an array, and text for ENUM, INTERVAL, TIMETZ, BIT and the like.
  DataType type;
  std::string sql_type;  // DuckDB's own name for it.
};

struct TargetColumn {
  std::string name;
  std::string declared;      // Its type, as the target's CREATE TABLE takes it.
  bool not_null = false;     // A NULL is refused before it reaches the target.
  bool has_default = false;  // Or is an identity, so a load may leave it out though `not_null`.
  bool computed = false;     // It takes no value, and --map position passes over it.
};

struct TargetTable {
  TableName name;  // As the target spells it.
  std::vector<TargetColumn> columns;
  std::vector<std::string> primary_key;
  std::vector<std::vector<std::string>> unique_keys;  // The others that an upsert can go by.
};

enum class LengthUnit : uint8_t { kCharacters, kBytes, kUtf16Units };

// How a target wants a column's values, and which of them it holds unchanged. Any other value is
// refused, with its row. The limits of a list apply to its elements.
struct ValueForm {
  // Values arrive as ArrowType(type). Any value can be had as kText or as kJson, where text counts
  // as a document and a nested value is JSON. Of the nested types only kList may be asked for.
  DataType type;
  // Instead they arrive unchecked, as DuckDB exports them with `arrow_lossless_conversion`.
  bool as_is = false;

  // Bounds on the integer that Arrow stores for an integer, a date or a time. With `least` at 0
  // a decimal or a float must not be negative either.
  int64_t least = std::numeric_limits<int64_t>::min();
  int64_t most = std::numeric_limits<int64_t>::max();
  int64_t time_step = 1;  // Times are multiples of so many microseconds.
  // Of text, JSON or a blob; 0 for no limit.
  int64_t max_length = 0;
  LengthUnit length_unit = LengthUnit::kCharacters;
  bool holds_nul = true;  // The character, in text.
  bool holds_nan = true;
  // Of floats, dates and timestamps. The last two spell it as plus or minus their largest integer,
  // to which `least`, `most` and `time_step` do not apply.
  bool holds_infinity = true;
};

struct LoadedColumn {
  QueryColumn source;
  TargetColumn target;
  ValueForm form;
  size_t field = 0;  // The place of `source` among the query's columns.
};

struct LoadPlan {
  // As Describe gave it. If it is missing, or the mode is kReplace: as it is to be made.
  TargetTable table;
  std::optional<TargetTable> described;
  LoadMode mode = LoadMode::kAppend;  // kAppend if the table is missing.
  std::vector<LoadedColumn> columns;  // Those of each batch. The table's others get their defaults.
  // For kUpsert: the columns of a unique key of the table, as indexes into `columns`. No row has a
  // NULL there, and no two rows have the same bytes. Keys that only a collation makes equal are
  // the target's to refuse.
  std::vector<size_t> key;
  int streams = 1;  // The most connections that may carry rows.
  int threads = 1;  // The most threads that may encode them.

  bool missing() const { return !described; }
};

struct LoadBatch {
  // A few thousand rows, and never none. Its fields have the target's names.
  std::shared_ptr<arrow::RecordBatch> rows;
  int64_t first_row = 1;  // In the query's result, counting from 1.
};

// The query's rows, which can be read once. Any number of threads may call Next at a time, and each
// converts the batch that it gets.
class RowFeed {
 public:
  RowFeed() = default;
  RowFeed(const RowFeed&) = delete;
  RowFeed& operator=(const RowFeed&) = delete;
  virtual ~RowFeed() = default;

  // Returns nullopt only when every row has been handed out and has passed every check. Once a call
  // has thrown, as on an interrupt, all later ones throw.
  virtual std::optional<LoadBatch> Next() = 0;

  // Calls `work(worker)` on `workers` threads, the caller's among them, each of which is to call
  // Next until the end. If one throws, Next throws in the others, and this throws the first cause.
  virtual void Share(int workers, const std::function<void(int)>& work) = 0;
};

struct LoadOutcome {
  int streams = 1;                 // How many carried rows.
  std::vector<std::string> notes;  // Sentences for the report.
};

struct TargetLimits {
  std::string system;       // "PostgreSQL"
  int64_t name_length = 0;  // Of a table or column that is to be made; 0 for no limit.
  LengthUnit name_unit = LengthUnit::kCharacters;
  int64_t columns = 0;  // In a table; 0 for no limit.
};

// Opening one writes nothing, and only Load does. Failures of the system are kSource or kDropped;
// a row that it refuses is kData. Not thread-safe.
class LoadTarget {
 public:
  LoadTarget() = default;
  LoadTarget(const LoadTarget&) = delete;
  LoadTarget& operator=(const LoadTarget&) = delete;
  virtual ~LoadTarget() = default;

  virtual TargetLimits limits() const = 0;

  // The table of that name, or else the only one that differs from it just by case. Throws if the
  // name is that of something else, such as a view.
  virtual std::optional<TargetTable> Describe(const TableName& name) = 0;

  // The type of a new column that holds the values of `column` exactly.
  virtual std::string DeclaredTypeFor(const QueryColumn& column, bool in_key) = 0;

  // `target` is a column of the table last described, or has a type from DeclaredTypeFor.
  virtual ValueForm FormFor(const TargetColumn& target, const QueryColumn& source) = 0;

  // For --dry-run: the SQL that Load would run. Throws what Load would refuse before its first row.
  virtual std::vector<std::string> Statements(const LoadPlan& plan) = 0;

  // Writes all of `rows`, or nothing: after a throw, or a kill at any moment before the commit, the
  // table is as it was, or still missing. Readers never see a part of the rows. What a killed run
  // staged is removed by the next Load. Two loads of a table take turns, or one fails whole.
  virtual LoadOutcome Load(const LoadPlan& plan, RowFeed& rows) = 0;
};

// The kData error for a value that only the target can tell it would not hold. `row` counts as
// LoadBatch::first_row does, `value` is cut if long, and `fault` goes on from it: "is too long".
Error RefusedValue(const TargetColumn& column, int64_t row, std::string_view value,
                   std::string_view fault);

}  // namespace tarn
