#include "connectors/sqlite/repeatable.h"

#include <sqlite3.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "base/text.h"

namespace tarn::sqlite {
namespace {

struct Calls {
  // SQLite marks these as deterministic, though they take 'now' and 'localtime'.
  std::vector<std::string> unsteady_functions = {"date",     "time",      "datetime", "julianday",
                                                 "strftime", "unixepoch", "timediff"};
  bool has_unsteady = false;
};

int NoteCall(void* context, int action, const char* /*unused*/, const char* function,
             const char* /*database*/, const char* /*view*/) noexcept {
  Calls& calls = *static_cast<Calls*>(context);
  const auto is_called = [&](const std::string& name) {
    return EqualsIgnoringCase(name, function);
  };
  if (action == SQLITE_FUNCTION && std::ranges::any_of(calls.unsteady_functions, is_called)) {
    calls.has_unsteady = true;
  }
  return SQLITE_OK;
}

struct AuthorizerRemover {
  void operator()(sqlite3* db) const noexcept { sqlite3_set_authorizer(db, nullptr, nullptr); }
};

}  // namespace

bool IsRepeatable(const SqliteConnection& db, const std::string& select) {
  Calls calls;
  for (SqliteStatement function = db.Prepare("PRAGMA function_list"); function.Next();) {
    const bool scalar = function.Text(2) == "s";
    if (scalar && (function.Integer(5) & SQLITE_DETERMINISTIC) == 0) {
      calls.unsteady_functions.push_back(function.Text(0));
    }
  }
  const std::unique_ptr<sqlite3, AuthorizerRemover> listening(db.handle());
  sqlite3_set_authorizer(db.handle(), NoteCall, &calls);
  db.Prepare(select);
  return !calls.has_unsteady;
}

}  // namespace tarn::sqlite
