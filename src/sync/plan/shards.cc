#include "sync/plan/shards.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "connectors/places.h"

namespace tarn {
namespace {

// Each one more multiplies the ways in which a name could be split.
constexpr int64_t kMostPlaceholders = 4;

// The name of the `{name}` that `pattern` starts with, or "".
std::string_view Placeholder(std::string_view pattern) {
  const size_t close = pattern.find_first_of("{}/", 1);
  const bool found =
      pattern.starts_with('{') && close != std::string_view::npos && pattern[close] == '}';
  return found ? pattern.substr(1, close - 1) : std::string_view();
}

int64_t CountPlaceholders(std::string_view pattern) {
  int64_t count = 0;
  for (; !pattern.empty(); pattern.remove_prefix(1)) count += Placeholder(pattern).empty() ? 0 : 1;
  return count;
}

// A name that `constants` has already must match that value.
bool Match(std::string_view pattern, std::string_view name, Constants& constants) {
  if (pattern.empty() || name.empty()) return pattern.empty() && name.empty();
  const std::string placeholder(Placeholder(pattern));
  if (placeholder.empty()) {
    return pattern[0] == name[0] && Match(pattern.substr(1), name.substr(1), constants);
  }
  const std::string_view rest = pattern.substr(placeholder.size() + 2);
  if (const auto bound = constants.find(placeholder); bound != constants.end()) {
    return name.starts_with(bound->second) &&
           Match(rest, name.substr(bound->second.size()), constants);
  }
  for (size_t length = 1; length <= name.size(); ++length) {
    constants[placeholder] = name.substr(0, length);
    if (Match(rest, name.substr(length), constants)) return true;
  }
  constants.erase(placeholder);
  return false;
}

// `found` has come as far as its address, and `pattern` is what remains.
void Descend(Shard found, std::string_view pattern, std::vector<Shard>& shards) {
  if (CountPlaceholders(pattern) == 0) {
    found.address = JoinPath(found.address, pattern);
    if (HasFile(found.address)) shards.push_back(std::move(found));
    return;
  }
  const std::string part(pattern.substr(0, pattern.find('/')));
  pattern.remove_prefix(std::min(part.size() + 1, pattern.size()));
  const std::vector<std::string> names =
      CountPlaceholders(part) == 0 ? std::vector{part} : NamesIn(found.address);
  if (std::ranges::count(names, part) > 0) {
    found.address = JoinPath(found.address, part);
    Descend(std::move(found), pattern, shards);
    return;
  }
  for (const std::string& name : names) {
    Shard next = found;
    next.address = JoinPath(found.address, name);
    const bool hidden = name.starts_with('.') && !part.starts_with('.');
    if (!hidden && Match(part, name, next.constants)) Descend(std::move(next), pattern, shards);
  }
}

}  // namespace

std::string Shard::Id() const {
  std::vector<std::string> values;
  values.reserve(constants.size());
  for (const auto& [name, value] : constants) values.push_back(QuoteText(value));
  return Join(values, ",");
}

std::string Shard::Label() const {
  std::vector<std::string> pairs;
  pairs.reserve(constants.size());
  for (const auto& [name, value] : constants) pairs.push_back(fmt::format("{}={}", name, value));
  return Join(pairs, ", ");
}

std::vector<std::string> Shard::ConstantNames() const {
  std::vector<std::string> names;
  names.reserve(constants.size());
  for (const auto& [name, value] : constants) names.push_back(name);
  return names;
}

std::vector<Shard> MatchShards(const SourceSpec& spec) {
  const std::optional<std::string> root = RootOf(spec.address);
  const int64_t placeholders = root ? CountPlaceholders(spec.address) : 0;
  if (placeholders == 0)
    return {{.spec = spec, .address = spec.address, .constants = spec.constants}};
  if (placeholders > kMostPlaceholders) {
    throw Error(ErrorKind::kUsage, fmt::format("'{}' has more than {} names in braces",
                                               spec.address, kMostPlaceholders))
        .WithHint("let one name stand for a whole file or folder");
  }
  std::vector<Shard> shards;
  Descend({.spec = spec, .address = *root, .constants = spec.constants},
          std::string_view(spec.address).substr(root->size()), shards);
  std::ranges::sort(shards, {}, &Shard::address);
  return shards;
}

std::vector<Shard> ExpandShards(const SourceSpec& spec) {
  std::vector<Shard> shards = MatchShards(spec);
  if (shards.empty()) {
    throw Error(ErrorKind::kSource, fmt::format("no file matches '{}'", spec.address))
        .WithHint(
            "check the path; each {name} stands for all or part of one file's or folder's name");
  }
  return shards;
}

}  // namespace tarn
