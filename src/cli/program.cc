#include "cli/program.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <new>
#include <utility>

#include "base/authorities.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/memory_budget.h"
#include "base/memory_guard.h"
#include "base/path_from.h"
#include "base/units.h"
#include "catalog/catalog.h"
#include "cli/command_line.h"
#include "cli/command_table.h"
#include "cli/completion.h"
#include "cli/config.h"
#include "cli/help.h"
#include "cli/json.h"
#include "cli/option_values.h"
#include "cli/output.h"
#include "sql/answer_store.h"

namespace tarn {
namespace {

void PrepareProcess() {
  // A closed pipe and a file size limit become errors, which unwind and clean up.
  (void)std::signal(SIGPIPE, SIG_IGN);
  (void)std::signal(SIGXFSZ, SIG_IGN);
  // Otherwise a lake's file could get a closed stream's number, and the messages meant for it.
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
  TrustSystemAuthorities();
}

// No shell expands --lake=~/lake, a crontab's variable or Python's text, and nobody wants a
// folder called "~".
std::string WithHome(std::string path) {
  if (!path.starts_with("~/")) return path;
  const char* home = std::getenv("HOME");  // NOLINT(concurrency-mt-unsafe)
  if (home != nullptr && *home != '\0') return path.replace(0, 1, home);
  throw Error(ErrorKind::kUsage, fmt::format("'{}' needs HOME, which is not set", path))
      .WithHint("give the whole path");
}

std::string LakeFolder(const Options& options, const Config& config) {
  if (const auto folder = options.Value("lake")) return WithHome(*folder);
  const char* variable = std::getenv("TARN_LAKE");  // NOLINT(concurrency-mt-unsafe)
  if (variable != nullptr && *variable != '\0') return WithHome(variable);
  const std::optional<std::string> folder = config.options.Value("lake");
  return folder ? PathFrom(config.folder, *folder) : "lake";
}

std::string SourceIn(const std::string& variable) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): tarn never changes its environment.
  if (const char* source = std::getenv(variable.c_str())) return source;
  // A shell turns `--source-env $NAME` into the source itself, which must not be shown.
  throw Error(ErrorKind::kUsage, "the variable that --source-env names is not set")
      .WithHint("export it first, and give its name without a $");
}

Invocation Resolve(CommandLine line) {
  if (const auto variable = line.options.Value("source_env"))
    line.arguments.push_back(SourceIn(*variable));
  if (const auto to = line.options.Value("to"); to && to->starts_with("~/"))
    line.options.Add("to", WithHome(*to));
  // For init, --config names the file to write.
  Config config = line.command == "init" ? Config() : LoadConfig(line.options.Value("config"));
  Options limits = config.options;
  limits.Override(line.options);
  Resources resources = Resources::OfThisMachine();
  if (const auto threads = limits.Value("threads")) resources.threads = ParseThreads(*threads);
  if (const auto memory = limits.Value("memory")) resources.memory_bytes = ParseMemory(*memory);
  resources.memory_bytes = std::max(resources.memory_bytes - kProgramBytes, kProgramBytes);
  return {.command = std::move(line.command),
          .arguments = std::move(line.arguments),
          .options = line.options,
          .lake = LakePaths(LakeFolder(line.options, config)),
          .resources = WithThreadsThatFit(resources),
          .json = line.options.Flag("json"),
          .quiet = line.options.Flag("quiet"),
          .config = std::move(config)};
}

std::vector<std::string> ListTables(const Options& options) {
  const auto catalog = Catalog::Open(Resolve({.options = options}).lake);
  const SnapshotPin pin = catalog->Pin();
  std::vector<std::string> names;
  for (const TableVersion& table : catalog->TablesAndViews(pin.snapshot)) {
    names.push_back(table.name);
  }
  return names;
}

// Erased rows leave a user's cache at that user's next run. A query sees to that itself.
void PurgeCache(const Invocation& invocation) try {
  if (invocation.command == "query" || invocation.command == kDuckDbStyle) return;
  if (const auto catalog = Catalog::OpenIfPresent(invocation.lake))
    UserAnswerStore().PurgeErased(*catalog);
} catch (const Error&) {
  return;  // The command has done its work, and the next run tries again.
}

int Fail(const Error& error, bool json) {
  // `tarn query ... | head` has not failed.
  if (error.kind() == ErrorKind::kIo && ReaderHasLeft()) return kExitOutputClosed;
  WriteError(error);
  try {
    if (json) Json::Object({{"error", error}}).Write();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the first error is the one to tell.
  }
  return ExitCodeOf(error.kind());
}

// A command that outgrows its memory ends as if it were killed, which leaves the last commit, but
// says why. A server ends only the query.
void KeepToMemory(const Invocation& invocation) {
  const int64_t limit = invocation.resources.memory_bytes + kProgramBytes;
  if (invocation.command == "serve") return GuardMemory(limit, nullptr);
  GuardMemory(limit, [limit, json = invocation.json] {
    const std::string message =
        fmt::format("out of memory: this takes more than {}", FormatSize(limit));
    _exit(
        Fail(Error(ErrorKind::kIo, message).WithHint("raise --memory, or lower --threads"), json));
  });
}

// Nullopt if the command needs the engine after all.
std::optional<int> RunHere(const CommandHandler& handler, CommandLine line) {
  const Invocation invocation = Resolve(std::move(line));
  CatchInterrupts();
  KeepToMemory(invocation);
  try {
    const int code = handler.run(invocation);
    PurgeCache(invocation);
    return code;
  } catch (const NeedsEngine&) {
    return std::nullopt;
  }
}

}  // namespace

int RunProgram(std::span<char*> argv, std::span<const CommandHandler> handlers,
               void (*hand_over)(std::string_view command, char** argv)) {
  PrepareProcess();
  const std::vector<std::string> words(argv.begin() + (argv.empty() ? 0 : 1), argv.end());
  // A guess, for errors in the command line itself.
  bool json = std::ranges::count(words, "--json") > 0;
  try {
    if (!words.empty() && words[0] == kCompleteCommand) {
      WriteResult(Complete(std::span(words).subspan(1), ListTables));
      return kExitDone;
    }
    CommandLine line = ParseCommandLine(words);
    if (line.command == "help") {
      const std::string help =
          line.arguments.empty() ? ProgramHelp() : CommandHelp(FindCommand(line.arguments[0]));
      words.empty() ? WriteMessage(help) : WriteResult(help);
      return words.empty() ? kExitUsage : kExitDone;
    }
    if (line.command == "version") {
      json ? Json::Object({{"version", TARN_VERSION}}).Write()
           : WriteResult("tarn " TARN_VERSION "\n");
      return kExitDone;
    }
    json = line.options.Flag("json");
    const std::string command = line.command;
    const auto handler = std::ranges::find(handlers, line.command, &CommandHandler::command);
    // Only the engine can read a source.
    if (handler != handlers.end() && (hand_over == nullptr || !line.options.Has("from"))) {
      if (const std::optional<int> code = RunHere(*handler, std::move(line))) return *code;
    }
    if (hand_over != nullptr) hand_over(command, argv.data());
    throw Error(ErrorKind::kUsage, "this program is a part of tarn").WithHint("run tarn itself");
  } catch (const Error& error) {
    return Fail(error, json);
  } catch (const std::bad_alloc&) {
    return Fail(Error(ErrorKind::kIo, "out of memory").WithHint("lower --memory or --threads"),
                json);
  } catch (const std::exception& error) {
    return Fail(Error(ErrorKind::kIo, fmt::format("unexpected failure: {}", error.what())), json);
  } catch (...) {
    return Fail(Error(ErrorKind::kIo, "unexpected failure"), json);
  }
}

}  // namespace tarn
