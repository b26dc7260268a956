#include "connectors/mssql/connection.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>

#include <array>
#include <mutex>
#include <set>
#include <utility>

#include "base/file.h"
#include "base/interrupt.h"
#include "base/socket.h"
#include "connectors/mssql/db_library.h"
#include "connectors/target_sql.h"

namespace tarn::mssql {
namespace {

// A DB-Library session starts with all of these the other way, and would cut values silently.
constexpr const char* kSessionSettings =
    "SET ANSI_NULLS ON; SET ANSI_NULL_DFLT_ON ON; SET ANSI_PADDING ON; SET ANSI_WARNINGS ON; "
    "SET ARITHABORT ON; SET CONCAT_NULL_YIELDS_NULL ON; SET QUOTED_IDENTIFIER ON; "
    "SET XACT_ABORT ON; SET NOCOUNT OFF; SET NUMERIC_ROUNDABORT OFF; "
    "SET IMPLICIT_TRANSACTIONS OFF; SET LOCK_TIMEOUT 60000";

std::string PathTo(const File& file) { return fmt::format("/proc/self/fd/{}", file.descriptor()); }

// Only a configuration file can name an authority. With this one FreeTDS reads no other.
std::string Configuration(const Settings& settings, const std::optional<File>& authority) {
  constexpr std::array kEncryptions = {"request", "require", "strict"};
  std::string text = fmt::format(
      "[{0}]\nhost = {0}\n{1} = {2}\ntds version = 7.4\nclient charset = UTF-8\nencryption = {3}\n"
      "connect timeout = {4}\ninitial block size = 16384\nmutual authentication = yes\n",
      settings.host, settings.port.empty() ? "instance" : "port",
      settings.port.empty() ? settings.instance : settings.port,
      kEncryptions.at(static_cast<size_t>(settings.encryption)), settings.connect_seconds);
  if (settings.checks_certificate)
    text += fmt::format("ca file = {}\n", authority ? PathTo(*authority) : "system");
  if (!settings.certificate_host.empty())
    text += fmt::format("certificate hostname = {}\n", settings.certificate_host);
  return text;
}

DBPROCESS* Open(const Settings& settings) {
  const DbLibrary& db = Db();
  const std::unique_ptr<LOGINREC, void (*)(LOGINREC*)> login(db.dblogin(), db.dbloginfree);
  for (const auto& [field, value] :
       {std::pair(DBSETUSER, settings.user.c_str()),
        {DBSETPWD, settings.user.empty() ? "" : settings.password.c_str()},
        {DBSETDBNAME, settings.database.c_str()},
        {DBSETSERVERPRINCIPAL, settings.service_principal.c_str()},
        {DBSETAPP, "tarn"}}) {
    if (db.dbsetlname(login.get(), value, field) == FAIL) return nullptr;
  }
  db.dbsetlbool(login.get(), 1, DBSETBCP);

  std::optional<File> authority;
  if (!settings.ca_file.empty()) authority = File::Open(settings.ca_file, O_RDONLY);
  const File file = File::Temporary(PrivateFolder("mssql"));
  file.WriteAt(0, Configuration(settings, authority));
  static std::mutex one_file_for_all;
  const std::scoped_lock lock(one_file_for_all);
  db.dbsetifile(PathTo(file).data());
  return db.tdsdbopen(login.get(), settings.host.c_str(), /*msdblib=*/1);
}

Error ConnectFailure(const Settings& settings) {
  const std::vector<Complaint> complaints = std::exchange(Complaints(), {});
  const Complaint first = complaints.empty() ? Complaint() : complaints[0];
  const auto failure = [&](std::string_view reason, std::string hint) {
    return Error(ErrorKind::kSource,
                 fmt::format("cannot connect to {}: {}", settings.Place(), reason))
        .WithHint(std::move(hint));
  };
  if (first.from_server) {
    return failure(first.text,
                   "check the user and the database, and give the password with --password-env, "
                   "--password-file, SQLCMDPASSWORD or the URL");
  }
  if (first.number != SYBEFCON)
    return failure(first.text, "check the host and the port, and that the server listens there");
  // FreeTDS tells no more than this.
  std::vector<std::string> causes;
  if (settings.user.empty()) causes.emplace_back("with no user, get a Kerberos ticket with kinit");
  if (settings.checks_certificate) {
    causes.emplace_back(
        "name the authority of the server's certificate with ?ssl-ca=FILE and use the "
        "certificate's host name, or accept any with ?trust-server-certificate=true");
  }
  causes.emplace_back("check that the server offers TLS 1.2");
  return failure("the handshake failed", Join(causes, "; "));
}

// FreeTDS stops encrypting after the login if the unprotected greeting told it to, whatever it was
// asked for. The first byte of an answer shows which it is.
bool AnswersUnderTls(int socket) {
  constexpr char kApplicationData = 23;
  constexpr int kPatienceMs = 60'000;
  char first = 0;
  return WaitForSocket(socket, /*to_read=*/true, kPatienceMs) &&
         recv(socket, &first, 1, MSG_PEEK) == 1 && first == kApplicationData;
}

std::string ValueText(DBPROCESS* handle, int column) {
  const DbLibrary& db = Db();
  const BYTE* const data = db.dbdata(handle, column);
  const DBINT size = db.dbdatlen(handle, column);
  if (size <= 0) return "";
  constexpr size_t kLongestNumber = 64;
  std::string text(size + kLongestNumber, '\0');
  db.dbconvert(handle, db.dbcoltype(handle, column), data, size, SYBCHAR,
               reinterpret_cast<BYTE*>(text.data()), /*destlen=*/-2);
  return text.c_str();  // NOLINT(readability-redundant-string-cstr): it ends at the NUL.
}

}  // namespace

void Connection::Closer::operator()(DBPROCESS* handle) const noexcept {
  Db().dbclose(handle);
  Complaints().clear();
}

Connection::Connection(const Settings& settings) : handle_(Open(settings)) {
  ThrowIfInterrupted();
  if (!handle_) throw ConnectFailure(settings);
  Complaints().clear();
  Db().dbsetinterrupt(
      handle(), [](void*) { return Interrupted() ? 1 : 0; }, [](void*) { return INT_CANCEL; });
  const int socket = Db().dbiordesc(handle());
  WatchForSilentPeer(socket);
  Send(kSessionSettings);
  if (settings.encryption != Encryption::kLoginOnly && !AnswersUnderTls(socket)) {
    ThrowIfInterrupted();
    throw Error(ErrorKind::kSource, settings.Place() + " does not answer under encryption")
        .WithHint("check what stands between tarn and the server");
  }
  Receive();
}

void Connection::Check(bool succeeded) const {
  if (succeeded && Complaints().empty()) return;
  const std::vector<Complaint> complaints = std::exchange(Complaints(), {});
  ThrowIfInterrupted();
  const Complaint first = complaints.empty() ? Complaint{.text = "FreeTDS failed"} : complaints[0];
  const std::string reason = first.from_server
                                 ? fmt::format("{} (SQL Server error {})", first.text, first.number)
                                 : first.text;
  // Overflows, NULLs, constraints, duplicates, and values too long.
  static const std::set kRefusals = {220, 232, 242, 515, 547, 2601, 2627, 2628, 3604, 8115, 8152};
  if (first.from_server && kRefusals.contains(first.number)) throw RefusedRows(reason);
  if (Db().dbdead(handle()) != 0) {
    throw Error(ErrorKind::kDropped, "the connection broke: " + reason)
        .WithHint("check the server and the network, then load again");
  }
  throw Error(ErrorKind::kSource, reason)
      .WithHint("--dry-run shows the statements; check that the user may run them");
}

void Connection::Send(const std::string& sql) const {
  Check(Db().dbcmd(handle(), sql.c_str()) == SUCCEED && Db().dbsqlsend(handle()) == SUCCEED);
}

std::vector<Connection::Row> Connection::Receive() const {
  const DbLibrary& db = Db();
  Check(db.dbsqlok(handle()) == SUCCEED);
  std::vector<Row> rows;
  for (RETCODE result = 0; (result = db.dbresults(handle())) != NO_MORE_RESULTS;) {
    Check(result == SUCCEED);
    for (STATUS next = 0; (next = db.dbnextrow(handle())) != NO_MORE_ROWS;) {
      Check(next == REG_ROW);
      Row& row = rows.emplace_back();
      for (int i = 1; i <= db.dbnumcols(handle()); ++i) row.push_back(ValueText(handle(), i));
    }
  }
  Check(true);
  return rows;
}

std::vector<Connection::Row> Connection::Query(const std::string& sql) {
  Send(sql);
  return Receive();
}

std::string Bracket(std::string_view name) {
  std::string quoted = "[";
  for (const char c : name) quoted.append(c == ']' ? 2 : 1, c);
  return quoted + "]";
}

std::string Literal(std::string_view text) { return "N" + QuoteText(text); }

}  // namespace tarn::mssql
