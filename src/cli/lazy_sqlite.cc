// Stands in for libsqlite in the `tarn` executable, and loads it at the first call. With the ICU
// libraries that it needs, loading it takes longer than all the rest of a cached answer.

#include <sqlite3.h>

#include "base/shared_library.h"

namespace {

const tarn::SharedLibrary& Sqlite() {
  static const tarn::SharedLibrary kLibrary("libsqlite3.so.0");
  return kLibrary;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define FORWARD(result, name, parameters, arguments)                     \
  extern "C" result name parameters {                                    \
    static auto* const kFunction = Sqlite().Find<decltype(name)>(#name); \
    return kFunction arguments;                                          \
  }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
FORWARD(int, sqlite3_open_v2, (const char* a, sqlite3** b, int c, const char* d), (a, b, c, d))
FORWARD(int, sqlite3_close_v2, (sqlite3* a), (a))
FORWARD(int, sqlite3_busy_handler, (sqlite3* a, int (*b)(void*, int), void* c), (a, b, c))
FORWARD(int, sqlite3_get_autocommit, (sqlite3* a), (a))
FORWARD(int, sqlite3_extended_errcode, (sqlite3* a), (a))
FORWARD(const char*, sqlite3_errmsg, (sqlite3* a), (a))
FORWARD(int, sqlite3_exec, (sqlite3* a, const char* b, sqlite3_callback c, void* d, char** e), (a, b, c, d, e))
FORWARD(int, sqlite3_prepare_v2, (sqlite3* a, const char* b, int c, sqlite3_stmt** d, const char** e), (a, b, c, d, e))
FORWARD(int, sqlite3_step, (sqlite3_stmt* a), (a))
FORWARD(int, sqlite3_reset, (sqlite3_stmt* a), (a))
FORWARD(int, sqlite3_finalize, (sqlite3_stmt* a), (a))
FORWARD(int, sqlite3_bind_null, (sqlite3_stmt* a, int b), (a, b))
FORWARD(int, sqlite3_bind_int64, (sqlite3_stmt* a, int b, sqlite3_int64 c), (a, b, c))
FORWARD(int, sqlite3_bind_text64, (sqlite3_stmt* a, int b, const char* c, sqlite3_uint64 d, void (*e)(void*), unsigned char f), (a, b, c, d, e, f))
FORWARD(int, sqlite3_column_type, (sqlite3_stmt* a, int b), (a, b))
FORWARD(int, sqlite3_column_bytes, (sqlite3_stmt* a, int b), (a, b))
FORWARD(sqlite3_int64, sqlite3_column_int64, (sqlite3_stmt* a, int b), (a, b))
FORWARD(const unsigned char*, sqlite3_column_text, (sqlite3_stmt* a, int b), (a, b))
// clang-format on
