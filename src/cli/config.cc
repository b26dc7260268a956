#include "cli/config.h"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "base/file.h"
#include "base/text.h"
#include "cli/command_table.h"
#include "cli/option_values.h"

namespace tarn {
namespace {

using Names = std::vector<std::string>;

// A kind of block. Its keys are the options of its command that are not for the command line alone.
struct Section {
  std::string_view key;
  std::string_view noun;
  std::string_view command;
  std::vector<Block> Config::* blocks;

  bool has_sources() const { return blocks == &Config::tables; }
};

constexpr std::array kSections = {
    Section{.key = "tables", .noun = "table", .command = "sync", .blocks = &Config::tables},
    Section{.key = "views", .noun = "view", .command = "view", .blocks = &Config::views},
    Section{.key = "loads", .noun = "load", .command = "load", .blocks = &Config::loads},
    Section{.key = "pushes", .noun = "push", .command = "push", .blocks = &Config::pushes}};

class ConfigReader {
 public:
  explicit ConfigReader(std::string path) : path_(std::move(path)) {}

  Config Read(std::string_view text) {
    const toml::table root = Parse(text);
    Config config = {.folder = ParentPath(AbsolutePath(path_))};
    Names sections;
    for (const Section& section : kSections) sections.emplace_back(section.key);
    for (const auto& [key, node] : root) {
      if (std::ranges::count(sections, key.str()) > 0) continue;
      ReadOption(key, node, CommonOptions(), sections, config.options);
    }
    if (unset_variable_) throw Error(*unset_variable_);
    for (const Section& section : kSections) {
      if (const toml::node* node = root.get(section.key)) {
        config.*section.blocks = ReadBlocks(section, *node);
      }
    }
    return config;
  }

 private:
  toml::table Parse(std::string_view text) const {
    try {
      return toml::parse(text);
    } catch (const toml::parse_error& error) {
      throw Fault(error.source(), error.description(),
                  "the file must be TOML in UTF-8: text goes in straight quotes, and text with a "
                  "backslash in single ones");
    }
  }

  std::vector<Block> ReadBlocks(const Section& section, const toml::node& all) {
    const std::string hint =
        fmt::format("start each {}'s options with a line [{}.NAME]", section.noun, section.key);
    if (!all.is_table()) {
      throw Fault(all.source(), fmt::format("'{}' must hold blocks", section.key), hint);
    }
    // toml++ sorts keys; blocks run in the order that they were written.
    std::vector<std::pair<std::string, const toml::node*>> nodes;
    for (const auto& [name, node] : *all.as_table()) nodes.emplace_back(name.str(), &node);
    std::ranges::sort(nodes, [](const auto& a, const auto& b) {
      return a.second->source().begin < b.second->source().begin;
    });

    std::vector<Block> blocks;
    for (const auto& [name, node] : nodes) {
      if (!node->is_table() || name.empty()) {
        throw Fault(node->source(), fmt::format("'{}.{}' is not a block", section.key, name), hint);
      }
      if (const Block* earlier = FindBlock(blocks, name)) {
        throw Fault(node->source(),
                    fmt::format("'{}' and '{}' are one {}", earlier->name, name, section.noun),
                    fmt::format("names of {} ignore case: rename one of the blocks", section.key));
      }
      blocks.push_back(ReadBlock(section, name, *node->as_table()));
    }
    return blocks;
  }

  Block ReadBlock(const Section& section, const std::string& name, const toml::table& table) {
    Block block = {.name = name, .where = Place(table.source())};
    const std::vector<OptionSpec>& known = FindCommand(section.command).options;
    const Names other_keys = section.has_sources() ? Names{"source"} : Names{};
    for (const auto& [key, node] : table) {
      if (section.has_sources() && key == "source") {
        for (const toml::node* item : Items(node)) block.sources.push_back(ReadSource(*item));
      } else if (node.is_table() && !node.as_table()->is_inline() &&
                 std::ranges::count(known, key.str(), &OptionSpec::name) == 0) {
        throw Fault(key.source(), fmt::format("unknown key '{}'", key.str()),
                    fmt::format("quote a name that has a dot: [{}.\"{}.{}\"]", section.key, name,
                                key.str()));
      } else {
        ReadOption(key, node, known, other_keys, block.options);
      }
    }
    if (section.has_sources() && block.sources.empty()) {
      throw Fault(table.source(), fmt::format("table '{}' has no source", name),
                  "add a line such as source = \"app.db\"");
    }
    block.unusable = std::exchange(unset_variable_, std::nullopt);
    return block;
  }

  SourceSpec ReadSource(const toml::node& node) {
    constexpr std::string_view kHint = R"(a shard is { url = "us.db", set = { region = "US" } })";
    const toml::table* shard = node.as_table();
    if (shard == nullptr) return {.address = Path("source", node)};
    SourceSpec source;
    for (const auto& [key, value] : *shard) {
      if (key == "url") {
        source.address = Path("url", value);
      } else if (key == "set") {
        const Names pairs = Pairs("set", value);
        At(value, "set", [&] { source.constants = ParseConstants(pairs); });
      } else {
        throw Fault(key.source(), fmt::format("unknown key '{}'", key.str()), kHint);
      }
    }
    if (!shard->contains("url")) throw Fault(node.source(), "the shard has no url", kHint);
    return source;
  }

  void ReadOption(const toml::key& key, const toml::node& node, std::span<const OptionSpec> known,
                  const Names& other_keys, Options& options) {
    const auto option = std::ranges::find(known, key.str(), &OptionSpec::name);
    if (option == known.end() || option->scope == OptionScope::kCommandLine) {
      throw Fault(key.source(), fmt::format("unknown key '{}'", key.str()),
                  HintForKey(key.str(), known, other_keys));
    }
    for (std::string& value : Values(*option, node)) {
      At(node, option->name, [&] { option->Check(value); });
      options.Add(option->name, std::move(value));
    }
  }

  static std::string HintForKey(std::string_view key, std::span<const OptionSpec> known,
                                const Names& other_keys) {
    if (key == "as") return "a table's name in the lake is that of its block";
    Names keys = other_keys;
    for (const OptionSpec& option : known) {
      if (option.name == key) return fmt::format("give {} on the command line", option.Spelling());
      if (option.scope != OptionScope::kCommandLine) keys.emplace_back(option.name);
    }
    if (std::ranges::count(CommonOptions(), key, &OptionSpec::name) > 0) {
      return "it holds for all tables: move it above the first block";
    }
    if (key == "query" && std::ranges::count(keys, "sql") > 0) return "did you mean 'sql'?";
    if (key == "source" || (key != "table" && std::ranges::count(FindCommand("sync").options, key,
                                                                 &OptionSpec::name) > 0)) {
      return "it belongs to one table: move it below a line [tables.NAME]";
    }
    return SuggestName(key, keys, "keys");
  }

  Names Values(const OptionSpec& option, const toml::node& node) {
    Names values;
    switch (option.kind) {
      case OptionKind::kFlag:
      case OptionKind::kSwitch:
        values = {Text(option.name, node)};
        if (values[0] == "true" || values[0] == "false" || unset_variable_) return values;
        throw Fault(node.source(), fmt::format("{} must be true or false", option.name),
                    "write it in lower case, without quotes");
      case OptionKind::kValue:
        return {option.name == "lake" || option.name == "to" ? Path(option.name, node)
                                                             : Text(option.name, node)};
      case OptionKind::kList:
        for (const toml::node* item : Items(node)) values.push_back(Text(option.name, *item));
        break;
      case OptionKind::kPairs:
        values = Pairs(option.name, node);
        break;
    }
    if (values.empty() && option.scope == OptionScope::kRemembered) values = {""};
    return values;
  }

  Names Pairs(std::string_view key, const toml::node& node) {
    Names pairs;
    for (const toml::node* item : Items(node)) {
      if (!item->is_table()) {
        pairs.push_back(Text(key, *item));
        continue;
      }
      for (const auto& [name, value] : *item->as_table()) {
        // Values of --type are lists, in which a column's name is quoted as in SQL.
        const bool quote = key == "type" && name.str().find_first_of(",=\"()") != std::string::npos;
        pairs.push_back(
            fmt::format("{}={}", quote ? QuoteName(name.str()) : name.str(), Text(key, value)));
      }
    }
    return pairs;
  }

  // A lone value stands for a list of one.
  static std::vector<const toml::node*> Items(const toml::node& node) {
    if (!node.is_array()) return {&node};
    std::vector<const toml::node*> items;
    for (const toml::node& item : *node.as_array()) items.push_back(&item);
    return items;
  }

  std::string Text(std::string_view key, const toml::node& node) {
    if (const auto* text = node.as_string()) return Expand(text->get(), node);
    if (const auto* number = node.as_integer()) return std::to_string(number->get());
    if (const auto* flag = node.as_boolean()) return flag->get() ? "true" : "false";
    throw Fault(node.source(), fmt::format("{} cannot take this kind of value", key),
                "give one text in quotes");
  }

  // No shell has seen the file, so nothing else would keep "~/lake" from making a folder "~".
  std::string Path(std::string_view key, const toml::node& node) {
    const std::string written = node.value_or(std::string());
    const std::string path =
        written.starts_with("~/") ? Expand("${HOME}" + written.substr(1), node) : Text(key, node);
    if (!path.empty() || unset_variable_) return path;
    throw Fault(node.source(), fmt::format("{} is empty", key), "give a path");
  }

  // Replaces each ${NAME}. "$${" stands for "${".
  std::string Expand(std::string_view text, const toml::node& node) {
    if (text.find('\0') != std::string_view::npos) {
      throw Fault(node.source(), "the text holds a NUL character", "remove it");
    }
    std::string expanded;
    for (size_t start = 0; (start = text.find("${")) != std::string_view::npos;) {
      expanded += text.substr(0, start);
      if (start > 0 && text[start - 1] == '$') {
        expanded += '{';
        text.remove_prefix(start + 2);
        continue;
      }
      const size_t end = text.find('}', start);
      if (end == std::string_view::npos) {
        throw Fault(node.source(), "a ${ is not closed", "write ${NAME}, or $${ for the two marks");
      }
      const std::string name(text.substr(start + 2, end - start - 2));
      // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread yet.
      if (const char* value = std::getenv(name.c_str())) {
        expanded += value;
      } else if (!unset_variable_) {
        unset_variable_ = Fault(node.source(), fmt::format("the variable {} is not set", name),
                                fmt::format("set it first: export {}=...", name));
      }
      text.remove_prefix(end + 1);
    }
    return expanded.append(text);
  }

  // Runs a check of `node`'s value, unless the value may be incomplete.
  template <typename Check>
  void At(const toml::node& node, std::string_view key, const Check& check) const {
    try {
      if (!unset_variable_) check();
    } catch (const Error& error) {
      throw Fault(node.source(), fmt::format("{}: {}", key, error.what()), error.hint());
    }
  }

  std::string Place(const toml::source_region& where) const {
    return fmt::format("{}:{}", path_, where.begin.line);
  }

  Error Fault(const toml::source_region& where, std::string_view message,
              std::string_view hint) const {
    return Error(ErrorKind::kUsage, fmt::format("{}: {}", Place(where), message))
        .WithHint(std::string(hint));
  }

  std::string path_;
  std::optional<Error> unset_variable_;  // The first one of the block being read.
};

}  // namespace

Config LoadConfig(const std::optional<std::string>& path) {
  const std::string name = path.value_or(kConfigName);
  if (const auto text = ReadFileIfPresent(name)) return ConfigReader(name).Read(*text);
  if (!path) return {};
  throw Error(ErrorKind::kUsage, fmt::format("there is no file '{}'", name))
      .WithHint("check the path after --config, or write the file with `tarn init`");
}

}  // namespace tarn
