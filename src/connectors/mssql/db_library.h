#pragma once

#include <sybdb.h>

#include <string>
#include <vector>

#include "base/shared_library.h"

namespace tarn::mssql {

// FreeTDS's DB-Library, which only a load into SQL Server waits for. Of FreeTDS's three interfaces
// it is the one whose bulk copy takes values of any length.
struct DbLibrary {
  SharedLibrary library{"libsybdb.so.5"};

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define TARN_IMPORT(name) decltype(::name)* const name = library.Find<decltype(::name)>(#name)
  TARN_IMPORT(bcp_bind);
  TARN_IMPORT(bcp_collen);
  TARN_IMPORT(bcp_colptr);
  TARN_IMPORT(bcp_done);
  TARN_IMPORT(bcp_init);
  TARN_IMPORT(bcp_options);
  TARN_IMPORT(bcp_sendrow);
  TARN_IMPORT(dbclose);
  TARN_IMPORT(dbcmd);
  TARN_IMPORT(dbcoltype);
  TARN_IMPORT(dbconvert);
  TARN_IMPORT(dbdata);
  TARN_IMPORT(dbdatlen);
  TARN_IMPORT(dbdead);
  TARN_IMPORT(dberrhandle);
  TARN_IMPORT(dbinit);
  TARN_IMPORT(dbiordesc);
  TARN_IMPORT(dblogin);
  TARN_IMPORT(dbloginfree);
  TARN_IMPORT(dbmsghandle);
  TARN_IMPORT(dbnextrow);
  TARN_IMPORT(dbnumcols);
  TARN_IMPORT(dbresults);
  TARN_IMPORT(dbsetifile);
  TARN_IMPORT(dbsetinterrupt);
  TARN_IMPORT(dbsetlbool);
  TARN_IMPORT(dbsetlname);
  TARN_IMPORT(dbsqlok);
  TARN_IMPORT(dbsqlsend);
  TARN_IMPORT(tdsdbopen);
#undef TARN_IMPORT
};

// Loads and starts it on the first call.
const DbLibrary& Db();

// A failure that the server or the library reported.
struct Complaint {
  bool from_server = false;
  int number = 0;
  std::string text;
};

// Those of this thread's calls, oldest first, until the caller takes them.
std::vector<Complaint>& Complaints();

}  // namespace tarn::mssql
