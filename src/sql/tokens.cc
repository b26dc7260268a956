#include "sql/tokens.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/text.h"

namespace tarn {
namespace {

using Kind = Token::Kind;
constexpr size_t kNone = std::string_view::npos;

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

bool IsWordPart(char c) {
  return IsDigit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
         static_cast<uint8_t>(c) >= 0x80;
}

template <typename Predicate>
size_t Skip(std::string_view sql, size_t from, Predicate predicate) {
  while (from < sql.size() && predicate(sql[from])) ++from;
  return from;
}

// Each returns the length of what opens `sql`, or kNone if that never ends.
size_t QuotedLength(std::string_view sql, bool backslashes) {
  for (size_t i = 1; i < sql.size(); ++i) {
    if (backslashes && sql[i] == '\\') {
      ++i;
    } else if (sql[i] == sql[0]) {
      ++i;
      if (i == sql.size() || sql[i] != sql[0]) return i;
    }
  }
  return kNone;
}

size_t CommentLength(std::string_view sql) {
  int depth = 0;
  for (size_t i = 0; i + 1 < sql.size(); ++i) {
    const std::string_view pair = sql.substr(i, 2);
    if (pair != "/*" && pair != "*/") continue;
    depth += pair == "/*" ? 1 : -1;
    if (depth == 0) return i + 2;
    ++i;
  }
  return kNone;
}

std::pair<Kind, size_t> FirstToken(std::string_view sql) {
  const char c = sql[0];
  if (c == '\'') return {Kind::kText, QuotedLength(sql, false)};
  if (c == '"') return {Kind::kName, QuotedLength(sql, false)};
  if (sql.starts_with("e'") || sql.starts_with("E'")) {
    const size_t length = QuotedLength(sql.substr(1), true);
    return {Kind::kText, length == kNone ? kNone : length + 1};
  }
  if (c == '?') return {Kind::kParameter, Skip(sql, 1, IsDigit)};
  if (c == '$' && sql.size() > 1) {
    if (IsDigit(sql[1])) return {Kind::kParameter, Skip(sql, 1, IsDigit)};
    const size_t end = Skip(sql, 1, IsWordPart);
    if (sql.substr(end).starts_with('$')) {
      const size_t close = sql.find(sql.substr(0, end + 1), end + 1);
      return {Kind::kText, close == kNone ? kNone : close + end + 1};
    }
    if (end > 1) return {Kind::kParameter, end};
  }
  if (IsDigit(c)) return {Kind::kWord, Skip(sql, 0, IsWordPart)};
  if (!IsWordPart(c)) return {Kind::kMark, 1};
  return {Kind::kWord, Skip(sql, 0, [](char next) { return IsWordPart(next) || next == '$'; })};
}

std::string Unescape(std::string_view quoted, bool backslashes) {
  std::string value;
  for (size_t i = 1; i + 1 < quoted.size(); ++i) {
    if (!backslashes || quoted[i] != '\\') {
      value += quoted[i];
      if (quoted[i] == quoted[0]) ++i;
      continue;
    }
    const bool hex = quoted[++i] == 'x';
    const std::string_view digits = quoted.substr(hex ? i + 1 : i, hex ? 2 : 3);
    unsigned code = 0;
    const char* end = std::from_chars(digits.begin(), digits.end(), code, hex ? 16 : 8).ptr;
    if (end != digits.begin()) {
      value += static_cast<char>(code);
      i = end - quoted.begin() - 1;
    } else {
      const size_t named = std::string_view("bfnrt").find(quoted[i]);
      value += named == kNone ? quoted[i] : "\b\f\n\r\t"[named];
    }
  }
  return value;
}

}  // namespace

bool Token::Is(std::string_view word) const {
  return (kind == Kind::kWord || kind == Kind::kMark) && EqualsIgnoringCase(text, word);
}

std::string Token::Value() const {
  if (kind != Kind::kName && kind != Kind::kText) return std::string(text);
  if (text[0] == '$') {
    const size_t tag = text.find('$', 1) + 1;
    return std::string(text.substr(tag, text.size() - (2 * tag)));
  }
  const bool backslashes = text[0] == 'e' || text[0] == 'E';
  return Unescape(text.substr(backslashes ? 1 : 0), backslashes);
}

std::vector<Token> Tokenize(std::string_view sql) {
  std::vector<Token> tokens;
  int depth = 0;
  while (!sql.empty()) {
    size_t length = 1;
    if (sql.starts_with("--")) {
      length = std::min(sql.find_first_of("\r\n"), sql.size());
    } else if (sql.starts_with("/*")) {
      length = CommentLength(sql);
      if (length == kNone) tokens.push_back({.kind = Kind::kUnclosed, .text = sql});
    } else if (std::string_view(" \t\r\n\f").find(sql[0]) == kNone) {
      Token& token = tokens.emplace_back();
      std::tie(token.kind, length) = FirstToken(sql);
      if (length == kNone) token.kind = Kind::kUnclosed;
      token.text = sql.substr(0, length);
      if (sql[0] == ')' || sql[0] == ']' || sql[0] == '}') --depth;
      token.depth = depth;
      if (sql[0] == '(' || sql[0] == '[' || sql[0] == '{') ++depth;
    }
    sql.remove_prefix(std::min(length, sql.size()));
  }
  return tokens;
}

std::vector<std::string> SplitStatements(std::string_view script) {
  std::vector<std::string> statements;
  const std::vector<Token> tokens = Tokenize(script);
  for (auto first = tokens.begin(); first != tokens.end();) {
    const auto end = std::find_if(first, tokens.end(), [](const Token& t) { return t.Is(";"); });
    if (end != first) statements.emplace_back(first->text.begin(), (end - 1)->text.end());
    first = end == tokens.end() ? end : end + 1;
  }
  return statements;
}

bool IsComplete(std::string_view script) {
  const std::vector<Token> tokens = Tokenize(script);
  return tokens.empty() || tokens.back().Is(";");
}

bool IsQuery(std::string_view statement) {
  static constexpr auto kStarts = std::to_array<std::string_view>(
      {"select", "from", "with", "values", "table", "(", "pivot", "pivot_wider", "unpivot",
       "pivot_longer", "describe", "desc", "show", "summarize"});
  const std::vector<Token> tokens = Tokenize(statement);
  if (tokens.empty()) return false;
  const auto opens = [](const Token& token) {
    return std::ranges::any_of(kStarts, [&](std::string_view word) { return token.Is(word); });
  };
  if (!tokens[0].Is("with")) return opens(tokens[0]);
  // The statement proper follows the bracket of the last common table expression.
  for (size_t i = 1; i + 1 < tokens.size(); ++i) {
    const Token& next = tokens[i + 1];
    if (tokens[i].depth != 0 || !tokens[i].Is(")")) continue;
    if (!next.Is(",") && !next.Is("as") && !next.Is("using")) return opens(next);
  }
  return true;
}

}  // namespace tarn
