#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tarn {

// Names are compared as SQL engines compare them: only ASCII letters have case.
std::string Lowercase(std::string_view text);
bool EqualsIgnoringCase(std::string_view a, std::string_view b);

// Matches `*` and `?`, ignoring case.
bool MatchesWildcard(std::string_view pattern, std::string_view name);

std::string_view Trim(std::string_view text);
std::string Join(std::span<const std::string> parts, std::string_view separator);

// Splits at commas outside parentheses and double quotes, trims the items and drops empty ones.
std::vector<std::string> SplitList(std::string_view text);

// Standard SQL quoting. Unquote strips what QuoteName adds, and leaves a bare name alone.
std::string QuoteName(std::string_view name);
std::string QuoteText(std::string_view text);
std::string Unquote(std::string_view name);

// A name as a shell takes it, for a command that a user may paste.
std::string ShellWord(const std::string& name);

// The candidate that `name` most likely misspells, if one is near.
std::optional<std::string> NearestName(std::string_view name,
                                       std::span<const std::string> candidates);

// "did you mean 'x'?", or else "the <plural> are: a, b, c".
std::string SuggestName(std::string_view name, std::span<const std::string> candidates,
                        std::string_view plural);

}  // namespace tarn
