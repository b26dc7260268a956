#include "connectors/postgres/failures.h"

#include <fmt/format.h>

#include <array>
#include <ranges>

#include "base/text.h"

namespace tarn::postgres {
namespace {

struct Advice {
  std::string_view phrase;
  std::string_view hint;
  bool passes = false;  // It may be over in a moment.
};

constexpr std::string_view kPasswordHint =
    "check the user, and give its password in ~/.pgpass (mode 0600), PGPASSWORD, --password-env "
    "or --password-file; the lake does not remember one from a URL";

// libpq gives no code for a failure to connect. The first match counts.
// NOLINTBEGIN(modernize-use-designated-initializers): rows of a table.
constexpr auto kConnectAdvice = std::to_array<Advice>({
    {"authentication failed", kPasswordHint},
    {"no password supplied", kPasswordHint},
    {"pg_hba.conf", "allow this host, user and database in the server's pg_hba.conf"},
    {"role \"", "check the user in the URL, or PGUSER; it needs the LOGIN attribute"},
    {"permission denied for database", "have its owner run GRANT CONNECT ON DATABASE"},
    {"database \"", "check the database's name, which follows the host in the URL"},
    {"no such database", "check the database's name, and the [databases] of the pooler"},
    {"certificate", "check sslmode, sslrootcert and the host's name, as for psql"},
    {"does not support SSL", "turn on ssl in the server, or lower sslmode"},
    {"service", "check the service's name, and ~/.pg_service.conf or PGSERVICEFILE"},
    {"invalid ", "a URL takes the parameters that psql does, such as ?sslmode=require"},
    {"too many", "close other sessions, or raise the limit of connections", true},
    {"the database system is", "wait until the server has started", true},
    {"translate host name", "check the host's name in the URL, or PGHOST", true},
    {"", "check the host and port, and that the server runs and listens there", true},
});
// NOLINTEND(modernize-use-designated-initializers)

// libpq breaks its messages into lines, and may repeat them.
std::string OneLine(std::string_view message) {
  std::string joined;
  for (const auto part : std::views::split(message, '\n')) {
    const std::string_view line = Trim(std::string_view(part.begin(), part.end()));
    if (joined.find(line) != std::string::npos) continue;
    joined += fmt::format("{}{}", joined.empty() ? "" : "; ", line);
  }
  return joined;
}

std::string HintFor(const ServerReport& report) {
  const auto says = [&](std::string_view phrase) {
    return report.message.find(phrase) != std::string::npos;
  };
  if (says("row-level security")) {
    return fmt::format(
        "sync as the table's owner or a role with BYPASSRLS, or accept just the rows that {} may "
        "see with --row-security apply",
        QuoteName(report.role));
  }
  if (report.code == "42501") {
    return fmt::format("have its owner run GRANT {} ... TO {}",
                       says("for schema") ? "USAGE ON SCHEMA" : "SELECT ON",
                       QuoteName(report.role));
  }
  if (says("conflict with recovery"))
    return "turn on hot_standby_feedback in the standby, or raise max_standby_streaming_delay";
  if (says("statement timeout"))
    return "raise statement_timeout for this role, or with PGOPTIONS='-c statement_timeout=0'";
  if (report.code == "25006") return "tarn only reads: give a query that changes nothing";
  if (!report.hint.empty()) return report.hint;
  return report.code.starts_with("42") ? "check the statement and its names with psql"
                                       : "see the server's log, then run the command again";
}

}  // namespace

Error ConnectFailure(const std::string& address, std::string_view message, bool reached_before) {
  const Advice& advice = *std::ranges::find_if(kConnectAdvice, [&](const Advice& candidate) {
    return message.find(candidate.phrase) != std::string_view::npos;
  });
  return Error(reached_before && advice.passes ? ErrorKind::kDropped : ErrorKind::kSource,
               fmt::format("cannot connect to '{}': {}", address, OneLine(message)))
      .WithHint(std::string(advice.hint));
}

Error LinkFailure(std::string_view message) {
  return {ErrorKind::kDropped, "lost the connection to PostgreSQL: " + OneLine(message)};
}

Error StatementFailure(const ServerReport& report) {
  // Class 40 is a deadlock, or a standby's recovery that could wait no longer.
  const bool passes = report.fatal || report.code.starts_with("40");
  return Error(passes ? ErrorKind::kDropped : ErrorKind::kSource,
               "PostgreSQL says: " + OneLine(report.message))
      .WithHint(HintFor(report));
}

}  // namespace tarn::postgres
