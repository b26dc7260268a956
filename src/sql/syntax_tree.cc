#include "sql/syntax_tree.h"

#include <fmt/format.h>

#include "base/text.h"

namespace tarn::syntax {

Node Parse(SqlSession& session, const std::string& sql, bool sparse) {
  const TextRows rows = session.QueryText(
      fmt::format("SELECT json_serialize_sql({0}, skip_null := {1}, skip_empty := {1})",
                  QuoteText(sql), sparse));
  return Node::parse(rows.at(0).at(0).value_or(""), nullptr, /*allow_exceptions=*/false);
}

const Node& Child(const Node& node, const char* key) {
  static const Node kMissing;
  const auto found = node.find(key);
  return found == node.end() ? kMissing : *found;
}

std::string_view Text(const Node& node, const char* key) {
  const Node& child = Child(node, key);
  return child.is_string() ? child.get_ref<const std::string&>() : std::string_view();
}

}  // namespace tarn::syntax
