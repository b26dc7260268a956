#pragma once

#include <cstdint>
#include <string>

#include "connectors/mysql/connection.h"
#include "connectors/source.h"
#include "connectors/values/converter.h"

namespace tarn::mysql {

// The Value that a fetched value becomes.
enum class Form : uint8_t {
  kNumber,
  kNumberAsText,  // A decimal; or a FLOAT in its own shortest digits, which as a double it loses.
  kTime,          // A date or time as text.
  kTimeOrNull,    // The same, but that a zero date is NULL.
  kMicroseconds,  // Of a TIME.
  kText,
  kBlob,
};

// One expression of a SELECT.
struct Fetch {
  std::string sql;
  Form form = Form::kBlob;
  bool is_real = false;
  bool nullable = true;

  bool operator==(const Fetch& other) const = default;
};

// A column as the server describes it.
struct ServerColumn {
  Field field;
  std::string declared;  // Such as "int unsigned"; empty in a query.
  std::string charset;   // Empty unless it is text.
  bool stored = false;   // It is a table's, and not the result of an expression.
};

// How one of the server's columns becomes one of the lake's.
struct ColumnPlan {
  SourceColumn column;
  Fetch fetch;
  ValueTarget target;
  TimeZone zone;
  std::string note;  // For the report, if the type may surprise.
};

// Applies --type and --timezone. Throws kUsage.
ColumnPlan PlanColumn(const ServerColumn& column, const ReadRequest& request);

// Fetches the column's value as it is stored, and so text in its own character set.
Fetch ExactFetch(const ServerColumn& column);

}  // namespace tarn::mysql
