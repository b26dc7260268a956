#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "catalog/data_type.h"
#include "sql/session.h"

// How the columns of DuckDB's answers are stored. Types in text are spelled as DESCRIBE does.
namespace tarn {

struct AnswerColumns {
  std::vector<std::string> names;
  std::vector<std::string> types;
};

AnswerColumns Describe(SqlSession& session, const std::string& query);

// The lake's type that holds the values of `type`, if there is one. Integers of 128 bits become
// DECIMAL(38,0), an enum text, and an interval a struct of months, days and microseconds.
std::optional<DataType> StoredType(const std::string& type);
// Whether a cast from that type gives back values that compare and group as they did.
bool IsStoredAsIs(const std::string& type);

// Throws kData for a type that no file can hold.
std::vector<Column> StoredColumns(const AnswerColumns& answer);

// The rows of `query`, whose columns have `types`, as the stored columns c0, c1...
std::string AsStored(const std::string& query, std::span<const std::string> types);

// "c0", "c1"...
std::vector<std::string> NumberedNames(size_t count);

}  // namespace tarn
