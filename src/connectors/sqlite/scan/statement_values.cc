#include "connectors/sqlite/scan/statement_values.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <array>
#include <new>
#include <string>

#include "base/utf8.h"

namespace tarn::sqlite {
namespace {

std::string_view BytesAt(const void* data, int size) {
  if (data == nullptr && size > 0) throw std::bad_alloc();
  return {static_cast<const char*>(data), static_cast<size_t>(size)};
}

}  // namespace

Value TextFromUtf16(std::string_view utf16, std::endian order, Arena& arena) {
  thread_local std::string utf8;
  Utf16ToUtf8(utf16, order, utf8);
  return Value::Bytes(Kind::kText, arena.Keep(utf8));
}

Value ResultValue(const SqliteStatement& statement, int index, TextEncoding encoding,
                  Arena& arena) {
  sqlite3_value* const value = sqlite3_column_value(statement.handle(), index);
  const int type = sqlite3_value_type(value);
  if (type == SQLITE_NULL) return {};
  if (type == SQLITE_INTEGER) return Value::Integer(sqlite3_value_int64(value));
  if (type == SQLITE_FLOAT) return Value::Real(sqlite3_value_double(value));
  if (type == SQLITE_TEXT && encoding != TextEncoding::kUtf8) {
    // libsqlite's own conversion would hide ill-formed text.
    const void* const data = sqlite3_value_text16(value);
    return TextFromUtf16(BytesAt(data, sqlite3_value_bytes16(value)), std::endian::native, arena);
  }
  const void* const data = sqlite3_value_blob(value);
  return Value::Bytes(type == SQLITE_TEXT ? Kind::kText : Kind::kBlob,
                      arena.Keep(BytesAt(data, sqlite3_value_bytes(value))));
}

// The rules differ from those of an INSERT, so this adds such a column to a table of its own.
Value MissingFieldValue(const RelationColumn& column, TextEncoding encoding, Arena& arena) {
  if (!column.default_sql) return {};
  constexpr std::array kEncodings = {"", "UTF-8", "UTF-16le", "UTF-16be"};
  constexpr std::array kAffinities = {"BLOB", "TEXT", "NUMERIC", "INTEGER", "REAL"};
  const SqliteConnection db(":memory:", SQLITE_OPEN_READWRITE, ErrorKind::kSource, 0);
  db.Execute(fmt::format("PRAGMA encoding = '{}'; CREATE TABLE t (old); INSERT INTO t VALUES (0)",
                         kEncodings.at(static_cast<size_t>(encoding))));
  // An expression has lost its parentheses, and a bare word must not gain any.
  for (const std::string& sql : {*column.default_sql, "(" + *column.default_sql + "\n)"}) {
    try {
      db.Run(fmt::format("ALTER TABLE t ADD added {} DEFAULT {}",
                         kAffinities.at(static_cast<size_t>(column.affinity)), sql));
    } catch (const SqliteError& error) {
      if (error.code() != SQLITE_ERROR) throw;
      continue;
    }
    SqliteStatement row = db.Prepare("SELECT added FROM t");
    row.Next();
    return ResultValue(row, 0, encoding, arena);
  }
  return {};  // It is not constant, so the column cannot have been added.
}

}  // namespace tarn::sqlite
