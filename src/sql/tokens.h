#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tarn {

// A piece of SQL as DuckDB's scanner sees it. Space and comments make no token.
struct Token {
  enum class Kind : uint8_t {
    kWord,       // A keyword, a bare name or a number.
    kName,       // "A quoted name".
    kText,       // 'Text', E'text\n' or $$text$$.
    kParameter,  // ?, ?1, $1 or $name.
    kMark,       // Any other character.
    kUnclosed,   // A quote or comment that runs to the end.
  };

  Kind kind = Kind::kMark;
  std::string_view text;  // Points into the SQL.
  int depth = 0;          // The brackets around it. A bracket is outside its own pair.

  // Whether it is this keyword, in any case, or this mark.
  bool Is(std::string_view word) const;
  // A name or a text without its quotes.
  std::string Value() const;
};

std::vector<Token> Tokenize(std::string_view sql);

// The statements of a script that are not empty, without their semicolons.
std::vector<std::string> SplitStatements(std::string_view script);

// Whether more lines could not belong to the last statement of `script`.
bool IsComplete(std::string_view script);

// Whether a statement starts as only one that reads rows can: SELECT, FROM, PIVOT and the like.
// WITH is among them unless it leads to a change.
bool IsQuery(std::string_view statement);

}  // namespace tarn
