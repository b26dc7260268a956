#include "connectors/sqlite/load/batch_table.h"

#include <sqlite3.h>

#include <new>
#include <string>

namespace tarn::sqlite {

struct BatchTable::Module {
  struct Table : sqlite3_vtab {
    BatchTable* batch;
  };
  struct Cursor : sqlite3_vtab_cursor {
    BatchTable* batch;
  };

  static BatchTable& Of(sqlite3_vtab_cursor* cursor) {
    return *static_cast<Cursor*>(cursor)->batch;
  }

  static int Connect(sqlite3* connection, void* owner, int /*count*/, const char* const* /*words*/,
                     sqlite3_vtab** table, char** /*error*/) noexcept {
    auto* const batch = static_cast<BatchTable*>(owner);
    std::string definition = "CREATE TABLE x(c0";
    for (size_t i = 1; i < batch->columns_; ++i) definition += ",c" + std::to_string(i);
    const int code = sqlite3_declare_vtab(connection, (definition + ")").c_str());
    if (code != SQLITE_OK) return code;
    *table = new (std::nothrow) Table{{}, batch};
    return *table == nullptr ? SQLITE_NOMEM : SQLITE_OK;
  }

  static int Open(sqlite3_vtab* table, sqlite3_vtab_cursor** cursor) noexcept {
    *cursor = new (std::nothrow) Cursor{{}, static_cast<Table*>(table)->batch};
    return *cursor == nullptr ? SQLITE_NOMEM : SQLITE_OK;
  }

  template <typename Derived, typename Base>
  static int Delete(Base* object) noexcept {
    delete static_cast<Derived*>(object);
    return SQLITE_OK;
  }

  static int Next(sqlite3_vtab_cursor* cursor) noexcept {
    BatchTable& batch = Of(cursor);
    ++batch.row_;
    batch.values_ += batch.columns_;
    return SQLITE_OK;
  }

  static int Column(sqlite3_vtab_cursor* cursor, sqlite3_context* result, int index) noexcept {
    const Value& value = Of(cursor).values_[index];
    const auto size = static_cast<int>(value.size);
    switch (value.kind) {
      case Kind::kNull:
        break;
      case Kind::kInteger:
        sqlite3_result_int64(result, value.integer());
        break;
      case Kind::kReal:
        sqlite3_result_double(result, value.real());
        break;
      case Kind::kText:
        sqlite3_result_text(result, value.bytes().data(), size, SQLITE_STATIC);
        break;
      case Kind::kBlob:
        sqlite3_result_blob(result, value.bytes().data(), size, SQLITE_STATIC);
    }
    return SQLITE_OK;
  }

  // Without xCreate it exists under its own name, and leaves nothing in the schema.
  static constexpr sqlite3_module kMethods = {
      .xConnect = Connect,
      .xBestIndex = [](sqlite3_vtab*, sqlite3_index_info*) { return SQLITE_OK; },
      .xDisconnect = Delete<Table>,
      .xOpen = Open,
      .xClose = Delete<Cursor>,
      .xFilter = [](sqlite3_vtab_cursor*, int, const char*, int,
                    sqlite3_value**) { return SQLITE_OK; },
      .xNext = Next,
      .xEof = [](sqlite3_vtab_cursor* at) { return Of(at).row_ < Of(at).rows_ ? 0 : 1; },
      .xColumn = Column};
};

BatchTable::BatchTable(const SqliteConnection& connection, size_t columns) : columns_(columns) {
  if (sqlite3_create_module(connection.handle(), kName.data(), &Module::kMethods, this) !=
      SQLITE_OK)
    connection.Fail();
}

void BatchTable::Insert(SqliteStatement& insert, const Cells& cells) {
  values_ = cells.Row(0);
  first_row_ = cells.first_row();
  rows_ = cells.rows();
  row_ = 0;
  insert.Run();
}

}  // namespace tarn::sqlite
