#include "connectors/mysql/load/refusals.h"

#include <fmt/format.h>
#include <mariadb/mysqld_error.h>

#include <set>

#include "connectors/target_sql.h"

namespace tarn::mysql {
namespace {

// MySQL's own numbers, which MariaDB's header lacks.
constexpr unsigned kInvalidJson = 3140;
constexpr unsigned kCheckViolated = 3819;
constexpr unsigned kImpossibleConversion = 3988;

const std::set<unsigned> kRefusals = {ER_BAD_NULL_ERROR,
                                      ER_DUP_ENTRY,
                                      ER_DUP_ENTRY_WITH_KEY_NAME,
                                      ER_NO_REFERENCED_ROW_2,
                                      ER_ROW_IS_REFERENCED_2,
                                      ER_NO_DEFAULT_FOR_FIELD,
                                      ER_WARN_DATA_OUT_OF_RANGE,
                                      WARN_DATA_TRUNCATED,
                                      ER_TRUNCATED_WRONG_VALUE,
                                      ER_TRUNCATED_WRONG_VALUE_FOR_FIELD,
                                      ER_DATA_TOO_LONG,
                                      ER_NO_PARTITION_FOR_GIVEN_VALUE,
                                      ER_SIGNAL_EXCEPTION,
                                      ER_CONSTRAINT_FAILED,
                                      kInvalidJson,
                                      kCheckViolated,
                                      kImpossibleConversion};

}  // namespace

void RunStrictly(Connection& connection, const std::function<void()>& statement) {
  try {
    statement();
  } catch (const StatementError& error) {
    if (kRefusals.contains(error.code())) throw RefusedRows(error.what());
    throw;
  }
  const size_t raised = connection.warning_count();
  const std::vector<Connection::Warning> shown = connection.Warnings();
  for (const Connection::Warning& warning : shown) {
    if (kRefusals.contains(warning.code)) throw RefusedRows(warning.text);
  }
  if (shown.size() < raised) throw HiddenWarnings();
}

Error LoadFailure(const StatementError& error, const Settings& settings) {
  const auto hinted = [&](std::string hint) {
    return Error(error.kind(), error.what()).WithHint(std::move(hint));
  };
  switch (error.code()) {
    case ER_TABLEACCESS_DENIED_ERROR:
    case ER_COLUMNACCESS_DENIED_ERROR:
    case ER_DBACCESS_DENIED_ERROR:
      return hinted(fmt::format(
          "have an administrator grant {} what the mode needs: INSERT to append; DELETE too to "
          "truncate; UPDATE, SELECT and CREATE TEMPORARY TABLES too to upsert; CREATE, ALTER and "
          "DROP too to make a table",
          settings.user.empty() ? "your user" : settings.user));
    case ER_LOCK_WAIT_TIMEOUT:
      return hinted("another session's transaction holds the table; load again once it has ended");
    case ER_LOCK_DEADLOCK:
      return hinted(
          "two rows may share a unique key, which --streams 1 would name; else load again");
    default:
      return hinted(error.kind() == ErrorKind::kDropped
                        ? "check the server and the network, then load again"
                        : "--dry-run shows the statements; see also the server's error log");
  }
}

}  // namespace tarn::mysql
