// `tarn query --from`, which syncs each table that the SQL reads into a lake that ends with it.

#include <fmt/format.h>

#include <csignal>
#include <map>

#include "base/interrupt.h"
#include "base/terminal_text.h"
#include "base/text.h"
#include "base/units.h"
#include "catalog/catalog.h"
#include "cli/engine/commands.h"
#include "cli/engine/job.h"
#include "cli/engine/progress_bar.h"
#include "cli/engine/sync_advice.h"
#include "cli/output.h"
#include "cli/query/commands.h"
#include "sql/borrowed_tables.h"
#include "sql/table_scan.h"
#include "sql/watchdog.h"
#include "sync/sync.h"

namespace tarn {
namespace {

// Nothing in such a lake needs to outlive a crash.
class FleetingFileSystem : public FileSystem {
 public:
  void Seal(const std::vector<std::string>& /*paths*/) override {}
  void SyncFolders(const std::vector<std::string>& /*paths*/) override {}
};

// A sync has no time limit of its own, but stops at an interrupt.
void SyncWithin(const std::optional<std::string>& timeout, const std::function<void()>& sync) {
  bool timed_out = false;
  std::optional<Watchdog> watchdog;
  watchdog.emplace(
      [&] {
        if (!Interrupted()) timed_out = std::raise(SIGINT) == 0;
      },
      nullptr);
  if (timeout) watchdog->SetTimeLimit(ParseDuration(*timeout));
  try {
    sync();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kInterrupted) throw;
  }
  watchdog.reset();
  if (!timed_out) return ThrowIfInterrupted();
  ClearInterrupt();
  throw Error(ErrorKind::kQuery, fmt::format("reading the source timed out after {}", *timeout))
      .WithHint("raise --timeout, or sync the table");
}

std::string Copy(const Invocation& invocation, SqlSession& session, const std::string& folder,
                 const SyncRequest& request) {
  FleetingFileSystem file_system;
  ProgressBar progress(invocation.quiet, std::chrono::milliseconds(500));
  Lake lake(LakePaths(folder), invocation.resources, file_system, progress);
  std::optional<TableVersion> table;
  const auto hear = [&](const SyncReport& report) {
    if (report.error) throw PointToSync(*report.error);
    if (report.version) table = report.version;
    if (report.bad_rows == 0) return;
    // A stream keeps its bad rows by default, here in a lake that nobody will see.
    WriteMessage(fmt::format("warning: --from {} leaves out {}; {}\n", report.table,
                             FormatCount(report.bad_rows, "bad row"),
                             Printable(report.notes.back())));
  };
  SyncWithin(invocation.options.Value("timeout"), [&] { Sync(lake, {&request, 1}, false, hear); });
  if (!table) throw Error(ErrorKind::kUsage, "the source has no table to read");
  const auto catalog = Catalog::Open(lake.paths());
  return ScanSql(session, lake.paths().Data(table->name), catalog->Layout(*table),
                 catalog->Files(*table), false);
}

// By name, in lower case. An address may hold a password, so no error quotes one.
std::map<std::string, std::string> AddressesOf(const Options& options) {
  std::map<std::string, std::string> addresses;
  for (const std::string& pair : options.Values("from")) {
    const size_t equals = pair.find('=');
    if (equals == 0 || equals >= pair.size() - 1 || pair.find_first_of(":/") < equals) {
      throw Error(ErrorKind::kUsage, "--from needs NAME=SOURCE")
          .WithHint("with --from app=app.db, the SQL can read app.users");
    }
    const std::string name = Lowercase(pair.substr(0, equals));
    if (!addresses.emplace(name, pair.substr(equals + 1)).second) {
      throw Error(ErrorKind::kUsage, fmt::format("--from {} is given more than once", name))
          .WithHint("give each source a name of its own");
    }
  }
  return addresses;
}

}  // namespace

int RunQueryFrom(const Invocation& invocation) {
  if (invocation.options.Flag("safe")) {
    throw Error(ErrorKind::kUsage, "--safe and --from exclude each other")
        .WithHint("sync the source, then query the lake");
  }
  const std::map<std::string, std::string> addresses = AddressesOf(invocation.options);
  KeepPasswords(invocation);
  int lakes = 0;
  const auto fetch = [&](SqlSession& session, const std::string& source, const std::string& table) {
    const auto copy = [&](std::vector<std::string> tables) {
      return Copy(invocation, session, fmt::format("{}/{}", session.ScratchFolder(), ++lakes),
                  {.sources = {{.address = addresses.at(source)}},
                   .base_folder = AbsolutePath("."),
                   .tables = std::move(tables),
                   .as = source});
    };
    try {
      return copy({table.empty() ? source : table});
    } catch (Error& error) {
      // A source with one table answers to any name.
      try {
        if (table.empty() && error.kind() == ErrorKind::kUsage) return copy({});
      } catch (const Error& other) {
        if (other.kind() != ErrorKind::kUsage) throw;
      }
      error.AddContext("--from " + source);
      throw;
    }
  };
  std::vector<std::string> sources;
  for (const auto& [name, address] : addresses) sources.push_back(name);
  return RunQueryWith(invocation, BorrowedTables(sources, fetch));
}

}  // namespace tarn
