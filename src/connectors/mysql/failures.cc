#include "connectors/mysql/failures.h"

#include <fmt/format.h>
#include <mariadb/errmsg.h>
#include <mariadb/mysqld_error.h>

#include <string>

namespace tarn::mysql {
namespace {

// MySQL's own numbers, which MariaDB's header lacks.
constexpr unsigned kStatementTooSlow = 3024;
constexpr unsigned kInsecureTransport = 3159;
constexpr unsigned kIdleTooLong = 4031;

bool MayPass(unsigned code) {
  switch (code) {
    case CR_CONNECTION_ERROR:
    case CR_CONN_HOST_ERROR:
    case CR_UNKNOWN_HOST:
    case CR_SERVER_GONE_ERROR:
    case CR_SERVER_LOST:
    case CR_SERVER_LOST_EXTENDED:
    case CR_SSL_CONNECTION_ERROR:
    case CR_ERR_NET_READ:
    case CR_ERR_NET_WRITE:
    case ER_CON_COUNT_ERROR:
    case ER_TOO_MANY_USER_CONNECTIONS:
    case ER_USER_LIMIT_REACHED:
    case ER_SERVER_SHUTDOWN:
    case ER_CONNECTION_KILLED:
    case ER_NET_READ_ERROR:
    case ER_NET_READ_INTERRUPTED:
    case ER_NET_ERROR_ON_WRITE:
    case ER_NET_WRITE_INTERRUPTED:
    case ER_TABLE_DEF_CHANGED:
    case ER_NEED_REPREPARE:
    case ER_LOCK_DEADLOCK:
    case kIdleTooLong:
      return true;
    default:
      return false;
  }
}

std::string GrantHint(const Settings& settings) {
  return fmt::format("have an administrator run GRANT SELECT ON `{}`.* TO {}", settings.database,
                     settings.user.empty() ? "your user" : settings.user);
}

std::string StatementHint(unsigned code, const Settings& settings) {
  switch (code) {
    case ER_TABLEACCESS_DENIED_ERROR:
    case ER_COLUMNACCESS_DENIED_ERROR:
    case ER_DBACCESS_DENIED_ERROR:
      return GrantHint(settings) + ", or name the columns that you may read with --columns";
    case ER_NO_SUCH_TABLE:
    case ER_BAD_FIELD_ERROR:
      return "check the name; those of tables have case on most servers";
    case ER_PARSE_ERROR:
      return "give --query a single SELECT, in the server's own SQL";
    case ER_DUP_FIELDNAME:
      return "rename one with AS; names in a lake ignore case";
    case ER_VIEW_INVALID:
    case ER_NO_SUCH_USER:
      return "repair the view, or give its definer the right to read its tables";
    case ER_LOCK_WAIT_TIMEOUT:
      return "another session holds the table, as an ALTER TABLE does; sync again once it is done";
    case ER_STATEMENT_TIMEOUT:
    case kStatementTooSlow:
      return "raise max_execution_time (in MariaDB, max_statement_time) for this user";
    case ER_QUERY_INTERRUPTED:
      return "someone killed the statement; sync again";
    case ER_MUST_CHANGE_PASSWORD:
      return "the password has expired; set a new one with ALTER USER";
    default:
      return MayPass(code)
                 ? "check the server and the network, then sync again"
                 : "run the statement in the mysql program, or see the server's error log";
  }
}

std::string ConnectHint(unsigned code, const Settings& settings) {
  switch (code) {
    case ER_ACCESS_DENIED_ERROR:
    case ER_ACCESS_DENIED_NO_PASSWORD_ERROR:
      return "check the user, and give the password in ~/.my.cnf, with --password-env or "
             "--password-file, or in the URL";
    case ER_DBACCESS_DENIED_ERROR:
      return "check the database's name, or " + GrantHint(settings);
    case ER_BAD_DB_ERROR:
      return "end the URL with the name of a database; SHOW DATABASES lists them";
    case ER_HOST_NOT_PRIVILEGED:
    case ER_HOST_IS_BLOCKED:
      return "have an administrator let this machine in, with CREATE USER name@host";
    case ER_CON_COUNT_ERROR:
    case ER_TOO_MANY_USER_CONNECTIONS:
    case ER_USER_LIMIT_REACHED:
      return "close other sessions, or raise the server's limit on connections";
    case ER_MUST_CHANGE_PASSWORD_LOGIN:
      return StatementHint(ER_MUST_CHANGE_PASSWORD, settings);
    case kInsecureTransport:
    case CR_PLUGIN_NOT_ALLOWED:
      return "add ?ssl-mode=REQUIRED to the URL, or a stricter mode";
    case CR_SSL_CONNECTION_ERROR:
      return "name the server's authority with ?ssl-ca=FILE and use the host name of its "
             "certificate, or choose another ssl-mode";
    case CR_UNKNOWN_HOST:
      return "check the host's name";
    default:
      return settings.socket.empty()
                 ? "check the host and the port, and that the server runs and listens there"
                 : "check that the server runs, and name its socket with ?socket=PATH, or its "
                   "host and port";
  }
}

}  // namespace

StatementError::StatementError(unsigned code, std::string_view message, const Settings& settings)
    : Error(Error(MayPass(code) ? ErrorKind::kDropped : ErrorKind::kSource,
                  fmt::format("{} (MySQL error {})", message, code))
                .WithHint(StatementHint(code, settings))),
      code_(code) {}

Error HiddenWarnings() {
  return Error(ErrorKind::kSource,
               "the server hides its warnings, which may say that it changed a value")
      .WithHint("have an administrator raise max_error_count");
}

Error ConnectFailure(unsigned code, std::string_view message, const Settings& settings,
                     bool reached_before) {
  return Error(reached_before && MayPass(code) ? ErrorKind::kDropped : ErrorKind::kSource,
               fmt::format("cannot connect to {}: {}", settings.Place(), message))
      .WithHint(ConnectHint(code, settings));
}

}  // namespace tarn::mysql
