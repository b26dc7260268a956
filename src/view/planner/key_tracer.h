#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "view/planner/tree.h"

namespace tarn::planner {

// Columns by name in lower case, each with the number of the key that it holds.
using KeyColumns = std::map<std::string, size_t>;

// Gives the keys of the one table or SELECT in a tree that they start from; nothing for any other.
using KeyOrigin = std::function<std::optional<KeyColumns>(const Node&)>;

// The columns of `query` that hold a key, such that its rows with one value come from the origin's
// rows with that value alone. Throws Unprovable.
KeyColumns TraceKeys(const Node& query, const KeyOrigin& origin);

// Whether each row of a SELECT comes from one group or one partition of its windows.
bool KeepsGroupsApart(const Node& select);
// Whether a `*` over `from` gives the columns of the table `alias` unchanged, and no others.
bool IsPlainStar(const Node& star, const Node& from, const std::string& alias);
// Whether an item of a SELECT may give any number of columns.
bool Expands(const Node& item);

}  // namespace tarn::planner
