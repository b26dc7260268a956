#include "connectors/mssql/db_library.h"

#include <cstdlib>

namespace tarn::mssql {
namespace {

// NOLINTBEGIN(readability-non-const-parameter)
int OnLibraryError(DBPROCESS* /*process*/, int /*severity*/, int number, int system_error,
                   char* text, char* system_text) noexcept {
  // This one only says that the server has spoken.
  if (number == SYBESMSG) return INT_CANCEL;
  std::string words = text;
  if (system_error > 0 && number == SYBECONN) words = system_text;
  Complaints().push_back({.number = number, .text = std::move(words)});
  return INT_CANCEL;
}

int OnServerMessage(DBPROCESS* /*process*/, DBINT number, int /*state*/, int severity, char* text,
                    char* /*server*/, char* /*procedure*/, int /*line*/) noexcept {
  // An index with IGNORE_DUP_KEY drops rows, and only mentions it.
  constexpr int kDuplicateIgnored = 3604;
  constexpr int kMereNews = 10;
  if (severity > kMereNews || number == kDuplicateIgnored)
    Complaints().push_back({.from_server = true, .number = number, .text = text});
  return 0;
}
// NOLINTEND(readability-non-const-parameter)

}  // namespace

const DbLibrary& Db() {
  static const DbLibrary kLibrary = [] {
    // FreeTDS would let these send the password to another server than the URL's.
    for (const char* variable : {"TDSHOST", "TDSPORT", "TDSVER"}) unsetenv(variable);
    DbLibrary db;
    db.dbinit();
    db.dberrhandle(OnLibraryError);
    db.dbmsghandle(OnServerMessage);
    return db;
  }();
  return kLibrary;
}

std::vector<Complaint>& Complaints() {
  thread_local std::vector<Complaint> complaints;
  return complaints;
}

}  // namespace tarn::mssql
