#include "connectors/replacement.h"

#include <fmt/format.h>

#include <algorithm>

#include "connectors/target_sql.h"
#include "sql/tokens.h"

namespace tarn {
namespace {

using Words = std::initializer_list<std::string_view>;

bool IsAny(const Token& token, Words words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return token.Is(word); });
}

// The parts between the commas of "CREATE TABLE t (...)", and last what follows them.
std::vector<std::string_view> PartsOf(std::string_view sql) {
  std::vector<std::string_view> parts;
  const char* start = nullptr;
  for (const Token& token : Tokenize(sql)) {
    const bool closes = token.depth == 0 && token.Is(")");
    if (!closes && !(token.depth == 0 ? token.Is("(") : token.depth == 1 && token.Is(",")))
      continue;
    if (start != nullptr) parts.emplace_back(start, token.text.data());
    start = token.text.data() + 1;
    if (!closes) continue;
    parts.emplace_back(start, sql.data() + sql.size());
    break;
  }
  return parts;
}

// A column's type, which has no keyword, or one of the rules that follow it.
struct Clause {
  Token keyword;
  std::string_view sql;
};

std::vector<Clause> ClausesOf(std::string_view column) {
  const std::vector<Token> tokens = Tokenize(column);
  const char* const end = column.data() + column.size();
  std::vector<Clause> clauses = {{.sql = {tokens[0].text.data() + tokens[0].text.size(), end}}};
  for (size_t i = 1; i < tokens.size(); ++i) {
    const Token& next = tokens[std::min(i + 1, tokens.size() - 1)];
    const bool starts =
        IsAny(tokens[i], {"constraint", "primary", "unique", "check", "references", "default",
                          "collate", "generated", "as", "auto_increment", "comment"}) ||
        (tokens[i].Is("not") && next.Is("null")) || (tokens[i].Is("character") && next.Is("set"));
    if (!starts || tokens[i].depth > 0 || IsAny(tokens[i - 1], {"set", "always"})) continue;
    const char* const start = tokens[i].text.data();
    if (tokens[i].Is("constraint")) i = std::min(i + 2, tokens.size() - 1);
    clauses.back().sql = {clauses.back().sql.data(), start};
    clauses.push_back({.keyword = tokens[i], .sql = {start, end}});
  }
  return clauses;
}

// Types of one family take the same defaults.
std::string FamilyOf(std::string_view declared) {
  if (declared.ends_with(']')) return Lowercase(declared);
  const std::string name = BaseTypeName(declared);
  if (name.ends_with("int") || name.ends_with("integer")) return "integer";
  return name.ends_with("char") || name.ends_with("text") ? "text" : Lowercase(declared);
}

}  // namespace

Replacement::Replacement(const TargetTable& old, std::string_view create_sql,
                         const TargetTable& wanted, bool keeps_names)
    : keeps_key_(std::ranges::equal(old.primary_key, wanted.primary_key, EqualsIgnoringCase)),
      keeps_names_(keeps_names) {
  const std::vector<std::string_view> parts = PartsOf(create_sql);
  for (size_t i = 0; i < old.columns.size(); ++i) {
    const std::string& name = old.columns[i].name;
    const std::vector<Token> words = Tokenize(i + 1 < parts.size() ? parts[i] : "");
    if (words.empty() || !EqualsIgnoringCase(words[0].Value(), name))
      throw WouldLose(old.name, {"its definition, which tarn cannot read"});
    if (FindColumn(wanted, name) == nullptr) gone_.push_back(name);
  }

  for (const TargetColumn& column : wanted.columns) {
    const TargetColumn* const was = FindColumn(old, column.name);
    parts_.push_back(was == nullptr ? ColumnDefinition(column)
                                    : CarryColumn(*was, parts[was - old.columns.data()], column));
  }
  for (size_t i = old.columns.size(); i + 1 < parts.size(); ++i) CarryConstraint(parts[i]);
  options_ = Trim(parts.back());
  if (keeps_key_) return;
  if (!old.primary_key.empty()) Lose(fmt::format("the key ({})", Join(old.primary_key, ", ")));
  if (!wanted.primary_key.empty()) parts_.push_back(KeyDefinition(wanted));
}

std::string Replacement::CarryColumn(const TargetColumn& old, std::string_view sql,
                                     const TargetColumn& wanted) {
  const bool is_alike = FamilyOf(old.declared) == FamilyOf(wanted.declared);
  const bool takes_collation = (is_alike || FamilyOf(wanted.declared) == "text") &&
                               wanted.declared.find(" COLLATE ") == std::string::npos &&
                               wanted.declared.find(" CHARACTER SET ") == std::string::npos;
  std::string rules;
  TargetColumn bare = wanted;
  for (const auto& [keyword, clause] : ClausesOf(sql)) {
    if (keyword.text.empty() || (keyword.Is("primary") && !keeps_key_)) continue;
    if (IsAny(keyword, {"collate", "character"}) && !takes_collation) continue;
    if (IsAny(keyword, {"generated", "as"}) || UsesGoneColumn(clause) ||
        (IsAny(keyword, {"default", "auto_increment"}) && !is_alike)) {
      if (Trim(clause) != "DEFAULT NULL")
        Lose(fmt::format("{} of column '{}'", Trim(clause), wanted.name));
      continue;
    }
    if (keyword.Is("not")) bare.not_null = false;
    (rules += ' ') += clause;
  }
  return ColumnDefinition(bare) + rules;
}

void Replacement::CarryConstraint(std::string_view sql) {
  const std::vector<Token> tokens = Tokenize(sql);
  const Token& keyword = tokens.at(tokens.at(0).Is("constraint") ? 2 : 0);
  if (keyword.Is("primary") && !keeps_key_) return;
  if (UsesGoneColumn(sql)) return Lose(std::string(Trim(sql)));
  const Token& first = keeps_names_ ? tokens[0] : keyword;
  if (&first != tokens.data()) Lose(fmt::format("the name of constraint '{}'", tokens[1].Value()));
  parts_.emplace_back(first.text.data(), sql.data() + sql.size());
}

// Names stand before the first bracket, and another table's columns after REFERENCES.
bool Replacement::UsesGoneColumn(std::string_view sql) const {
  const std::vector<Token> tokens = Tokenize(sql);
  bool counts = false;
  for (size_t i = 0; i < tokens.size() && !tokens[i].Is("references"); ++i) {
    const Token& token = tokens[i];
    counts = counts || token.Is("(");
    const bool is_call = i + 1 < tokens.size() && tokens[i + 1].Is("(");
    const bool is_name =
        token.kind == Token::Kind::kName || (token.kind == Token::Kind::kWord && !is_call);
    if (counts && is_name && FindName(token.Value(), gone_)) return true;
  }
  return false;
}

std::string Replacement::Definition() const { return "(" + Join(parts_, ", ") + ")"; }

bool Replacement::KeepsIndex(const std::string& name, std::string_view sql) {
  if (!UsesGoneColumn(sql)) return true;
  Lose("index " + name);
  return false;
}

std::vector<std::string> Replacement::Notes() const { return NotesOnLosses(lost_); }

}  // namespace tarn
