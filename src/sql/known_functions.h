#pragma once

#include <string_view>
#include <vector>

// What tarn knows of DuckDB's functions. Asking DuckDB would take longer than most queries do.
// Names are in lower case.
namespace tarn {

// Whether the result depends on nothing but the arguments. False for a function not listed.
bool IsDeterministic(std::string_view function);
// The named ones among those. Operators are deterministic too.
std::vector<std::string_view> DeterministicFunctions();

// Whether one of those makes one value of many rows.
bool IsAggregate(std::string_view function);

// Whether a table function makes its rows from its arguments alone.
bool GeneratesRows(std::string_view function);

// Whether a word that is written like a column may call a function, as current_date does.
bool IsFunctionKeyword(std::string_view word);

// Whether a function or keyword gives the time at which the transaction began.
bool ReadsClock(std::string_view function);

// Whether a function shows or changes the session, or takes SQL as text.
bool ReachesIntoSession(std::string_view function);

}  // namespace tarn
