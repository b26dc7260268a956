#include "connectors/mysql/connection.h"

#include <mariadb/errmsg.h>
#include <mariadb/mysql.h>
#include <mariadb/mysqld_error.h>

#include <algorithm>
#include <mutex>
#include <new>
#include <utility>

#include "base/interrupt.h"
#include "base/socket.h"
#include "connectors/mysql/failures.h"
#include "connectors/mysql/tls.h"
#include "connectors/source_query.h"

namespace tarn::mysql {
namespace {

// The server's defaults may cut a result short, or hang up on a reader that is busy writing.
// MySQL lets only an administrator set max_error_count.
constexpr const char* kSessionSettings =
    "SET SESSION time_zone = '+00:00', character_set_client = utf8mb4,"
    " character_set_connection = utf8mb4, character_set_results = NULL, autocommit = 1,"
    " completion_type = NO_CHAIN, sql_select_limit = 18446744073709551615, sql_big_selects = 1,"
    " group_concat_max_len = 1073741824, net_write_timeout = 3600, wait_timeout = 86400"
    " /*M! , max_error_count = 1024 */";

constexpr unsigned kBinaryCharset = 63;
constexpr unsigned char kEndOfRows = 0xfe;

std::pair<Wire, int> WireAndWidth(enum_field_types type) {
  switch (type) {
    case MYSQL_TYPE_TINY:
      return {Wire::kInteger, 1};
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_YEAR:
      return {Wire::kInteger, 2};
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
      return {Wire::kInteger, 4};
    case MYSQL_TYPE_LONGLONG:
      return {Wire::kInteger, 8};
    case MYSQL_TYPE_FLOAT:
      return {Wire::kFloat, 0};
    case MYSQL_TYPE_DOUBLE:
      return {Wire::kDouble, 0};
    case MYSQL_TYPE_DECIMAL:
    case MYSQL_TYPE_NEWDECIMAL:
      return {Wire::kDecimal, 0};
    case MYSQL_TYPE_DATE:
    case MYSQL_TYPE_NEWDATE:
      return {Wire::kDate, 0};
    case MYSQL_TYPE_DATETIME:
      return {Wire::kDatetime, 0};
    case MYSQL_TYPE_TIMESTAMP:
      return {Wire::kTimestamp, 0};
    case MYSQL_TYPE_TIME:
      return {Wire::kTime, 0};
    case MYSQL_TYPE_BIT:
      return {Wire::kBits, 0};
    case MYSQL_TYPE_JSON:
      return {Wire::kJson, 0};
    default:
      return {Wire::kBytes, 0};
  }
}

Field FieldOf(const MYSQL_FIELD& field) {
  const auto [wire, width] = WireAndWidth(field.type);
  MARIADB_CONST_STRING extension = {};
  mariadb_field_attr(&extension, &field, MARIADB_FIELD_ATTR_DATA_TYPE_NAME);
  return {.name = {field.name, field.name_length},
          .wire = wire,
          .width = width,
          .length = field.length,
          .decimals = static_cast<int>(field.decimals),
          .is_unsigned = (field.flags & UNSIGNED_FLAG) != 0,
          .zero_filled = (field.flags & ZEROFILL_FLAG) != 0 || field.type == MYSQL_TYPE_YEAR,
          .nullable = (field.flags & NOT_NULL_FLAG) == 0,
          .binary = field.charsetnr == kBinaryCharset && field.type != MYSQL_TYPE_NULL,
          .listed = (field.flags & (ENUM_FLAG | SET_FLAG)) != 0,
          .extension = std::string(std::string_view(extension.str, extension.length))};
}

int WaitForServer(my_socket socket, my_bool to_read, int milliseconds) noexcept {
  return WaitForSocket(socket, to_read != 0, milliseconds) ? 1 : -1;
}

}  // namespace

// A prepared statement.
class Connection::Statement {
 public:
  Statement(Connection& connection, const std::string& sql)
      : connection_(connection), handle_(mysql_stmt_init(connection.Handle()), mysql_stmt_close) {
    if (!handle_) throw std::bad_alloc();
    Check(mysql_stmt_prepare(handle_.get(), sql.data(), sql.size()));
  }

  Statement& WithoutParameters() {
    if (mysql_stmt_param_count(handle_.get()) == 0) return *this;
    throw QueryHasParameter();
  }

  uint32_t id() const { return handle_->stmt_id; }

  void Execute() { Check(mysql_stmt_execute(handle_.get())); }

  std::vector<Field> Fields() const {
    std::vector<Field> fields;
    for (const MYSQL_FIELD& field :
         std::span(mariadb_stmt_fetch_fields(handle_.get()), mysql_stmt_field_count(handle_.get())))
      fields.push_back(FieldOf(field));
    return fields;
  }

  // The rows were read past the library, which would wait for them.
  void EndRows() {
    connection_.Handle()->status = MYSQL_STATUS_READY;
    handle_->state = MYSQL_STMT_FETCH_DONE;
  }

 private:
  void Check(int result) const {
    if (result != 0)
      connection_.Fail(mysql_stmt_errno(handle_.get()), mysql_stmt_error(handle_.get()));
  }

  Connection& connection_;
  std::unique_ptr<MYSQL_STMT, my_bool (*)(MYSQL_STMT*)> handle_;
};

void Connection::Closer::operator()(MYSQL* handle) const noexcept { mysql_close(handle); }

Connection::Connection(const Settings& settings, bool reached_before) : settings_(settings) {
  static std::once_flag started;
  std::call_once(started, [] { mysql_library_init(0, nullptr, nullptr); });
  handle_.reset(mysql_init(nullptr));
  MYSQL* const handle = handle_.get();
  if (handle == nullptr) throw std::bad_alloc();

  const bool by_socket = !settings.socket.empty();
  const unsigned protocol = by_socket ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP;
  const unsigned off = 0;
  mysql_optionsv(handle, MYSQL_OPT_PROTOCOL, &protocol);
  mysql_optionsv(handle, MYSQL_OPT_LOCAL_INFILE, &off);
  mysql_optionsv(handle, MYSQL_OPT_CONNECT_TIMEOUT, &settings.connect_seconds);
  mysql_optionsv(handle, MYSQL_SET_CHARSET_NAME, "utf8mb4");
  mysql_optionsv(handle, MYSQL_OPT_CONNECT_ATTR_ADD, "program_name", "tarn");
  if (settings.compress) mysql_optionsv(handle, MYSQL_OPT_COMPRESS, nullptr);
  SetUpTls(handle, settings);
  if (mysql_real_connect(handle, by_socket ? "localhost" : settings.host.c_str(),
                         settings.user.c_str(), settings.password.c_str(),
                         settings.database.c_str(), settings.port, settings.socket.c_str(),
                         0) == nullptr) {
    ThrowIfInterrupted();
    throw ConnectFailure(mysql_errno(handle), mysql_error(handle), settings, reached_before);
  }
  mysql_optionsv(handle, MARIADB_OPT_IO_WAIT, &WaitForServer);
  // Under TLS the library waits in read(2), and drops connections whose socket does not block.
  LetSignalsEndReads(mysql_get_socket(handle));
  if (!by_socket) WatchForSilentPeer(mysql_get_socket(handle));
  is_mariadb_ = mariadb_connection(handle) != 0;
  Execute(kSessionSettings);
}

MYSQL* Connection::Handle() const {
  if (!handle_) throw StatementError(CR_SERVER_LOST, "the connection has ended", settings_);
  return handle_.get();
}

// An ordinary close would first read the rest of a result.
void Connection::Abandon() {
  if (!handle_) return;
  mariadb_cancel(handle_.get());
  handle_->status = MYSQL_STATUS_READY;
  handle_.reset();
}

void Connection::Fail(unsigned code, const std::string& message) {
  const bool is_the_clients = code >= CR_MIN_ERROR && code <= CR_MAX_ERROR;
  if (is_the_clients || StatementError(code, "", settings_).kind() == ErrorKind::kDropped)
    Abandon();
  ThrowIfInterrupted();
  throw StatementError(code, message, settings_);
}

void Connection::Fail() { Fail(mysql_errno(Handle()), mysql_error(Handle())); }

std::vector<Connection::TextRow> Connection::Query(const std::string& sql) {
  if (mysql_real_query(Handle(), sql.data(), sql.size()) != 0) Fail();
  const std::unique_ptr<MYSQL_RES, void (*)(MYSQL_RES*)> result(mysql_store_result(Handle()),
                                                                mysql_free_result);
  if (!result && mysql_field_count(Handle()) != 0) Fail();
  warning_count_ = mysql_warning_count(Handle());
  std::vector<TextRow> rows(result ? mysql_num_rows(result.get()) : 0);
  for (TextRow& row : rows) {
    const char* const* const values = mysql_fetch_row(result.get());
    const auto* const lengths = mysql_fetch_lengths(result.get());
    row.resize(mysql_num_fields(result.get()));
    for (size_t i = 0; i < row.size(); ++i) {
      if (values[i] != nullptr) row[i].emplace(values[i], lengths[i]);
    }
  }
  return rows;
}

std::vector<Field> Connection::Describe(const std::string& select) {
  return Statement(*this, select).WithoutParameters().Fields();
}

// mysql_stmt_fetch would copy and convert each value, so the packets are taken as they come.
void Connection::Stream(const std::string& select,
                        const std::function<void(std::vector<Field>)>& begin,
                        const std::function<void(std::string_view)>& take_row) {
  Statement statement(*this, select);
  statement.WithoutParameters().Execute();
  MYSQL* const handle = Handle();
  bool is_whole = false;
  try {
    begin(statement.Fields());
    while (!is_whole) {
      const auto size = mysql_net_read_packet(handle);
      if (size == packet_error) break;
      const unsigned char* const packet = handle->net.read_pos;
      is_whole = packet[0] == kEndOfRows;
      if (is_whole) {
        warning_count_ = size > 2 ? packet[1] | (packet[2] << 8) : 0;
      } else {
        take_row({reinterpret_cast<const char*>(packet), size});
      }
    }
  } catch (...) {
    Abandon();
    throw;
  }
  statement.EndRows();
  if (!is_whole) Fail();
  CheckNothingWasCut();
}

// A long value comes as NULL or in part, and a deep recursion of MariaDB's just stops.
void Connection::CheckNothingWasCut() {
  constexpr unsigned kResultIncomplete = 1931;
  for (const Warning& warning : Warnings()) {
    const bool is_long = warning.code == ER_WARN_ALLOWED_PACKET_OVERFLOWED ||
                         warning.code == ER_CUT_VALUE_GROUP_CONCAT;
    if (!is_long && !(is_mariadb_ && warning.code == kResultIncomplete)) continue;
    throw Error(ErrorKind::kSource, "the server cut the result short: " + warning.text)
        .WithHint(is_long ? "raise the server's max_allowed_packet"
                          : "raise the limit that it names, such as max_recursive_iterations");
  }
}

std::vector<Connection::Warning> Connection::Warnings() {
  std::vector<Warning> warnings;
  if (warning_count_ == 0) return warnings;
  for (const TextRow& row : Query("SHOW WARNINGS"))
    warnings.push_back({.code = static_cast<unsigned>(std::stoul(*row[1])), .text = *row[2]});
  if (warnings.empty()) throw HiddenWarnings();
  return warnings;
}

uint32_t Connection::Prepare(const std::string& sql) {
  return prepared_.emplace_back(std::make_shared<Statement>(*this, sql))->id();
}

// mysql_stmt_execute would have each value bound, and encode them on the connection's thread.
void Connection::ExecutePrepared(std::string_view packet) {
  MYSQL* const handle = Handle();
  if (handle->methods->db_command(handle, COM_STMT_EXECUTE, packet.data(), packet.size(),
                                  /*skip_check=*/1, nullptr) != 0 ||
      mysql_read_query_result(handle) != 0)
    Fail();
  warning_count_ = mysql_warning_count(handle);
}

std::string Connection::Quote(std::string_view text) const {
  std::string escaped((2 * text.size()) + 1, '\0');
  escaped.resize(mysql_real_escape_string(Handle(), escaped.data(), text.data(), text.size()));
  return "'" + escaped + "'";
}

std::string Backquote(std::string_view name) {
  std::string quoted = "`";
  for (const char c : name) quoted.append(c == '`' ? 2 : 1, c);
  return quoted + "`";
}

}  // namespace tarn::mysql
