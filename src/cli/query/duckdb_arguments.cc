#include "cli/query/duckdb_arguments.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "cli/command_table.h"
#include "sql/tokens.h"

namespace tarn {
namespace {

struct Flag {
  std::string_view spelling;
  std::string_view option;  // Empty for what tarn does anyway.
  std::string_view value;   // Empty for the next word.
};

constexpr auto kFlags = std::to_array<Flag>({
    {"json", "format", "json"},
    {"csv", "format", "csv"},
    {"readonly", "read_only", "true"},
    {"header", "no_header", "false"},
    {"noheader", "no_header", "true"},
    {"separator", "separator", ""},
    {"nullvalue", "null_text", ""},
    {"bail", "", "true"},
    {"batch", "", "true"},
    {"no-init", "", "true"},
    {"no-stdin", "", "true"},
});

bool HasSpace(std::string_view word) {
  return word.find_first_of(" \t\n") != std::string_view::npos;
}

// duckdb always takes its first word for the database. tarn's is optional.
bool NamesDatabase(const std::string& word, bool sql_follows) {
  if (word.empty() || word == ":memory:") return true;
  if (!HasSpace(word) && (sql_follows || word.ends_with(".duckdb") || word.ends_with(".db"))) {
    return true;
  }
  return word.ends_with(".duckdb") && !IsQuery(word);
}

}  // namespace

DuckDbArguments ParseDuckDbArguments(std::span<const std::string> words) {
  DuckDbArguments result;
  std::vector<DuckDbArguments::Piece> first;
  std::vector<std::string> bare;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (word.size() < 2 || word[0] != '-' || HasSpace(word)) {
      bare.push_back(word);
      continue;
    }
    const std::string name = word.substr(word.starts_with("--") ? 2 : 1);
    const auto next = [&]() -> const std::string& {
      if (++i < words.size()) return words[i];
      throw Error(ErrorKind::kUsage, word + " needs a value").WithHint("see `tarn query --help`");
    };
    const std::vector<OptionSpec>& own = FindCommand("query").options;
    if (name == "c" || name == "s" || name == "f") {
      result.pieces.push_back({.text = next(), .is_file = name == "f"});
    } else if (name == "cmd" || name == "init") {
      first.push_back({.text = next(), .is_file = name == "init"});
    } else if (const auto* flag = std::ranges::find(kFlags, name, &Flag::spelling);
               flag != kFlags.end()) {
      result.options.Add(flag->option, flag->value.empty() ? next() : std::string(flag->value));
    } else if (const auto option = std::ranges::find_if(own,
                                                        [&](const OptionSpec& spec) {
                                                          return spec.Spelling() == "--" + name ||
                                                                 spec.alias == word;
                                                        });
               option != own.end() && name != "command" && name != "file" && name != "from") {
      const std::string value = option->value.empty() ? "true" : next();
      option->Check(value);
      result.options.Add(option->name, value);
    } else {
      throw Error(ErrorKind::kUsage, fmt::format("tarn does not take the option {}", word))
          .WithHint("see `tarn query --help`");
    }
  }
  if (result.options.Value("separator") == "") {
    throw Error(ErrorKind::kUsage, "-separator is empty").WithHint("give it a character");
  }
  if (!bare.empty() && NamesDatabase(bare[0], bare.size() > 1 || !result.pieces.empty())) {
    if (bare[0] != ":memory:") result.options.Add("database", bare[0]);
    bare.erase(bare.begin());
  }
  for (std::string& sql : bare) result.pieces.push_back({.text = std::move(sql)});
  if (result.pieces.empty() && !first.empty()) result.pieces.push_back({"-", true});
  result.pieces.insert(result.pieces.begin(), first.begin(), first.end());
  return result;
}

}  // namespace tarn
