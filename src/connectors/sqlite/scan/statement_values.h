#pragma once

#include <string_view>

#include "base/sqlite.h"
#include "connectors/sqlite/file/page_file.h"
#include "connectors/sqlite/relation.h"
#include "connectors/values/row_block.h"

// Values that libsqlite works out. Their bytes are copied to the given arena.
namespace tarn::sqlite {

Value TextFromUtf16(std::string_view utf16, std::endian order, Arena& arena);

// A value of the statement's current row. `encoding` is the database's.
Value ResultValue(const SqliteStatement& statement, int index, TextEncoding encoding, Arena& arena);

// What a column holds in a record that was written before the column was added.
Value MissingFieldValue(const RelationColumn& column, TextEncoding encoding, Arena& arena);

}  // namespace tarn::sqlite
