#include "cli/engine/sync_advice.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "base/file.h"
#include "base/text.h"
#include "catalog/catalog_writer.h"
#include "cli/command_table.h"
#include "sql/write_guard.h"

namespace tarn {
namespace {

bool KnowsTable(const Invocation& invocation, const std::string& name) {
  if (FindBlock(invocation.config.tables, name) != nullptr) return true;
  const auto catalog = Catalog::OpenIfPresent(invocation.lake);
  return catalog && catalog->FindTable(name, catalog->Pin().snapshot);
}

// Empty if the error's own hint is as good.
std::string HintForLostSource(const TableVersion& table, const Error& error, bool has_block) {
  const auto says = [&](const std::string& phrase) {
    return std::string_view(error.what()).find(phrase) != std::string_view::npos;
  };
  const Definition definition = Definition::FromJson(table.definition);
  const std::string name = ShellWord(table.name);
  // An empty database is more likely the wrong one, and one shard does not speak for the table.
  if (error.hint().starts_with("it has no tables") ||
      std::string_view(error.what()).starts_with("shard "))
    return "";
  if (says(fmt::format("has no table '{}'", definition.table))) {
    if (has_block) {
      return fmt::format(
          "if it was renamed, give its block table = \"NEW_NAME\" and run `tarn sync --table {0} "
          "--full`; if it is gone, delete the block and run `tarn drop {0}`",
          name);
    }
    return fmt::format(
        "if it was renamed, run `tarn sync SOURCE --table NEW_NAME --as {0} --full`; if it is "
        "gone, run `tarn drop {0}`",
        name);
  }
  const bool is_gone = std::ranges::any_of(definition.sources, [&](const SourceSpec& source) {
    return says(fmt::format("'{}': No such file or directory", source.address));
  });
  if (!is_gone) return "";
  return has_block
             ? fmt::format(
                   "if it has moved, correct tarn.toml and run `tarn sync --table {} --full`", name)
             : fmt::format("if it has moved, run `tarn sync NEW_PATH --as {} --full`", name);
}

void NoteUnstatedOptions(const Block& block, const Options& typed, SyncReport& report) {
  const Settings settings = Definition::FromJson(report.version->definition).settings;
  for (const OptionSpec& option : FindCommand("sync").options) {
    const auto remembered = settings.find(std::string(option.name));
    // A table gets these unasked: from another table of its source, or from the kind of source.
    const bool is_implied = option.name.starts_with("password_") || option.name == "bad_rows";
    if (remembered == settings.end() || is_implied || block.options.Has(option.name) ||
        typed.Has(option.name))
      continue;
    report.notes.push_back(fmt::format(
        "the lake remembers {0} = {1}, which {2} leaves out; state it there, or clear it with "
        "{0} = {3}",
        option.name, Join(remembered->second, ", "), block.where,
        option.kind == OptionKind::kSwitch ? "false" : "\"\""));
  }
}

}  // namespace

void RefuseLikelyMistakes(const Invocation& invocation) {
  const std::vector<std::string>& sources = invocation.arguments;
  for (size_t i = 0; i < sources.size(); ++i) {
    const std::string& word = sources[i];
    const bool is_bare = !word.empty() && word.find_first_of("./:*?[{-=") == std::string::npos;
    if (!is_bare || PathExists(word) || (i == 0 && !KnowsTable(invocation, word))) continue;
    throw Error(ErrorKind::kUsage, fmt::format("there is no file '{}' to sync", word))
        .WithHint(fmt::format("to pick a table, write --table {}", ShellWord(word)));
  }
  const bool is_default = !invocation.options.Has("lake") &&
                          !invocation.config.options.Has("lake") &&
                          invocation.lake.root() == AbsolutePath("lake");
  if (!is_default || PathExists(invocation.lake.Catalog())) return;
  if (const auto outer = EnclosingLake(ParentPath(invocation.lake.root()))) {
    throw Error(ErrorKind::kUsage, fmt::format("'{}' would be a new lake inside the lake '{}'",
                                               invocation.lake.root(), *outer))
        .WithHint("leave that folder first, or name the lake with --lake");
  }
  // Cron starts in the home folder, and the default lake is the working folder's.
  const LakePaths beside(JoinPath(invocation.config.folder, "lake"));
  if (invocation.options.Has("config") && beside.root() != invocation.lake.root() &&
      PathExists(beside.Catalog())) {
    throw Error(ErrorKind::kUsage, fmt::format("'{}' would be a new lake, but there is one at '{}'",
                                               invocation.lake.root(), beside.root()))
        .WithHint("put lake = \"lake\" at the top of that tarn.toml, or name the lake with --lake");
  }
}

bool LacksABlocksTable(const Invocation& invocation) {
  const auto catalog = Catalog::OpenIfPresent(invocation.lake);
  const auto is_lacking = [&](const Block& block) {
    return !catalog || !catalog->FindTable(block.name, catalog->Pin().snapshot);
  };
  return std::ranges::any_of(invocation.config.tables, is_lacking) ||
         std::ranges::any_of(invocation.config.views, is_lacking);
}

SyncReport WithAdvice(SyncReport report, const Invocation& invocation, Lake& lake) {
  const Block* block = FindBlock(invocation.config.tables, report.table);
  if (!report.error) {
    if (block != nullptr && report.version) NoteUnstatedOptions(*block, invocation.options, report);
    return report;
  }
  if (report.error->kind() == ErrorKind::kLake || !lake.Exists()) return report;
  const std::optional<TableVersion> table = lake.catalog().Current(report.table);
  if (!table || table->dropped()) return report;
  std::string hint = HintForLostSource(*table, *report.error, block != nullptr);
  if (!hint.empty()) report.error = std::move(*report.error).WithHint(std::move(hint));
  return report;
}

Error PointToSync(Error error) {
  if (error.kind() != ErrorKind::kData || error.hint().find("--") == std::string::npos)
    return error;
  std::string hint = "use `tarn sync`, which has these options: " + error.hint();
  return std::move(error).WithHint(std::move(hint));
}

}  // namespace tarn
