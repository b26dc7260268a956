#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <new>

#include "base/daemon.h"
#include "base/interrupt.h"
#include "base/memory_budget.h"
#include "base/text.h"
#include "base/units.h"
#include "catalog/catalog.h"
#include "cli/engine/commands.h"
#include "cli/engine/job.h"
#include "cli/engine/serve/schedule.h"
#include "cli/engine/serve/scheduled_jobs.h"
#include "cli/engine/serve/serve_log.h"
#include "cli/json.h"
#include "cli/option_values.h"
#include "cli/output.h"
#include "serve/net/tls.h"
#include "serve/server.h"

namespace tarn {
namespace {

// Empty if there is none.
std::string StatedToken() {
  const char* variable = std::getenv("TARN_TOKEN");  // NOLINT(concurrency-mt-unsafe)
  return std::string(Trim(variable != nullptr ? variable : ""));
}

ServerOptions ReadOptions(const Options& stated) {
  if (stated.Has("tls_cert") != stated.Has("tls_key")) {
    throw Error(ErrorKind::kUsage, "--tls-cert and --tls-key go together").WithHint("give both");
  }
  ServerOptions options = {.token = StatedToken().empty() ? NewSecret() : StatedToken(),
                           .certificate_file = stated.Value("tls_cert").value_or(""),
                           .key_file = stated.Value("tls_key").value_or("")};
  if (const auto text = stated.Value("listen")) options.http = Endpoint::Parse(*text);
  if (const auto text = stated.Value("pg_listen")) options.postgres = Endpoint::Parse(*text);
  if (const auto text = stated.Value("query_timeout")) options.limits.time = ParseDuration(*text);
  if (const auto text = stated.Value("max_queries")) options.limits.at_once = ParseLimit(*text);
  if (const auto text = stated.Value("max_connections"))
    options.most_connections = ParseLimit(*text);
  return options;
}

// A token is shown only if tarn made it up, and so nobody else knows it.
void Announce(const Invocation& invocation, const ServerOptions& options, const Server& server) {
  const std::string url = fmt::format("http{}://{}/", options.certificate_file.empty() ? "" : "s",
                                      Endpoint{options.http.host, server.http_port()}.ToString());
  const std::string postgres = Endpoint{options.postgres.host, server.postgres_port()}.ToString();
  const bool made_up = StatedToken().empty();
  if (invocation.json) {
    return Json::Object({{"lake", invocation.lake.root()}, {"url", url}, {"postgresql", postgres}})
        .Add("token", made_up ? Json(options.token) : nullptr)
        .Write();
  }
  WriteResult(fmt::format(
      "Serving {}\n  page and API  {}{}\n  PostgreSQL    postgresql://tarn@{}/lake\n"
      "  token         {}\n",
      ShortPath(invocation.lake.root()), url, made_up ? "#token=" + options.token : "", postgres,
      made_up ? options.token + " (set TARN_TOKEN to choose it)" : "$TARN_TOKEN"));
}

std::string LogOf(const LakePaths& lake, const std::optional<std::string>& table, size_t most) {
  const auto catalog = Catalog::OpenIfPresent(lake);
  std::vector<TableVersion> versions;
  if (catalog) versions = catalog->History(table);
  if (table && versions.empty()) {
    throw Error(ErrorKind::kUsage, fmt::format("the lake has no table '{}'", *table));
  }
  std::ranges::reverse(versions);
  versions.resize(std::min(versions.size(), most));
  return Json::Object({{"snapshots", versions}}).text() + "\n";
}

// Queries and jobs each have a DuckDB.
void CheckMemory(const Resources& resources) {
  constexpr int64_t kLeastBytes = 256'000'000;
  const int64_t limit = resources.memory_bytes + kProgramBytes;
  if (limit >= kLeastBytes) return;
  throw Error(ErrorKind::kUsage,
              fmt::format("{} is too little memory to serve in", FormatSize(limit)))
      .WithHint("give at least --memory 256MB");
}

}  // namespace

int RunServe(const Invocation& invocation) {
  const ServerOptions options = ReadOptions(invocation.options);
  CheckMemory(invocation.resources);
  CatchHangUps();
  RaiseOpenFileLimit();
  // Queries and jobs may each use every thread, and share the cores when both have work.
  KeepToCores(invocation.resources.threads);
  Resources half = invocation.resources;
  half.memory_bytes /= 2;

  Schedule schedule(invocation, half);
  const Server server(
      invocation.lake, half, options,
      {.status = [&] { return schedule.Status(); },
       .log = [&](const auto& table, size_t most) { return LogOf(invocation.lake, table, most); }});
  schedule.Replan();
  if (const std::vector<std::string> idle = UnscheduledTables(invocation); !idle.empty()) {
    LogLine(
        invocation,
        fmt::format("{} will not be synced, such as '{}': give --every, or `every` in tarn.toml",
                    FormatCount(std::ssize(idle), "table"), idle.front()));
  }
  Announce(invocation, options, server);
  constexpr int kTicksPerPlan = 20;
  for (int64_t tick = 1; SleepUnlessInterrupted(std::chrono::milliseconds(100)); ++tick) {
    try {
      if (TakeHangUp()) schedule.Reload();
      if (tick % kTicksPerPlan == 0) schedule.Replan();
    } catch (const std::bad_alloc&) {
      WriteMessage("error: out of memory; the jobs are as they were\n");
    }
  }
  LogLine(invocation, "stopping");
  // An interrupt is how serving is meant to end.
  return kExitDone;
}

}  // namespace tarn
