#include "sql/query_shape.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "sql/known_functions.h"
#include "sql/syntax_tree.h"
#include "sql/tokens.h"

namespace tarn {
namespace {

using syntax::Child;
using syntax::Node;
using syntax::Text;
using Kind = Condition::Kind;

std::optional<Literal> ReadLiteral(const Node& node) {
  if (Text(node, "class") == "CAST") {
    std::optional<Literal> literal = ReadLiteral(Child(node, "child"));
    const Node& type = Child(node, "cast_type");
    if (!literal || literal->type != "VARCHAR" || type.contains("type_info")) return std::nullopt;
    literal->type = Text(type, "id");
    // Text that was cast to text no longer takes the type of the other side.
    return literal->type == "VARCHAR" ? std::nullopt : literal;
  }
  if (Text(node, "class") != "CONSTANT") return std::nullopt;
  const std::string_view type = Text(Child(Child(node, "value"), "type"), "id");
  const Node& value = Child(Child(node, "value"), "value");
  if (type == "VARCHAR")
    return Literal{std::string(Text(Child(node, "value"), "value")), "VARCHAR"};
  if (type != "INTEGER" && type != "BIGINT") return std::nullopt;
  return value.is_number_integer() ? std::optional(Literal{value.dump(), "BIGINT"}) : std::nullopt;
}

bool IsFormula(const Node& node) {
  const std::string_view kind = Text(node, "class");
  if (kind == "CONSTANT") return true;
  if (kind == "CAST") return IsFormula(Child(node, "child"));
  if (kind == "COLUMN_REF") {
    const Node& names = Child(node, "column_names");
    return names.size() == 1 && ReadsClock(Lowercase(names[0].get<std::string>()));
  }
  const std::string name = Lowercase(Text(node, "function_name"));
  return kind == "FUNCTION" && (IsDeterministic(name) || ReadsClock(name)) &&
         std::ranges::all_of(Child(node, "children"), IsFormula);
}

// Reads what a WHERE clause asks of one table of its FROM clause. It takes only comparisons that
// NULL fails, so they hold on either side of an outer join too.
struct ConditionReader {
  std::string_view alias;
  bool bare_names = true;  // Whether a column that names no table is sure not to be a merged one.

  Condition Compare(const Node& left, Kind kind, const Node& right) const {
    const Node& names = Child(left, "column_names");
    const bool ours =
        names.size() == 1
            ? bare_names
            : names.size() == 2 && EqualsIgnoringCase(names[0].get<std::string>(), alias);
    if (Text(left, "class") != "COLUMN_REF" || !ours || !IsFormula(right)) return {};
    const std::optional<Literal> literal = ReadLiteral(right);
    return {.kind = kind,
            .column = names.back(),
            .literal = literal ? *literal : Literal{right.dump()}};
  }

  Condition Read(const Node& node) const {
    struct Comparison {
      std::string_view type;
      Kind kind;
      Kind mirrored;
    };
    static constexpr auto kComparisons = std::to_array<Comparison>({
        {"COMPARE_EQUAL", Kind::kEqual, Kind::kEqual},
        {"COMPARE_LESSTHAN", Kind::kLess, Kind::kGreater},
        {"COMPARE_LESSTHANOREQUALTO", Kind::kAtMost, Kind::kAtLeast},
        {"COMPARE_GREATERTHAN", Kind::kGreater, Kind::kLess},
        {"COMPARE_GREATERTHANOREQUALTO", Kind::kAtLeast, Kind::kAtMost},
    });
    const std::string_view type = Text(node, "type");
    const Node& children = Child(node, "children");
    Condition result;
    if (type == "CONJUNCTION_AND" || type == "CONJUNCTION_OR") {
      if (type == "CONJUNCTION_OR") result.kind = Kind::kAny;
      for (const Node& child : children) result.terms.push_back(Read(child));
    } else if (type == "COMPARE_IN") {
      result.kind = Kind::kAny;
      for (size_t i = 1; i < children.size(); ++i) {
        result.terms.push_back(Compare(children[0], Kind::kEqual, children[i]));
      }
    } else if (type == "COMPARE_BETWEEN") {
      result.kind = Kind::kBetween;
      result.terms = {Compare(Child(node, "input"), Kind::kAtLeast, Child(node, "lower")),
                      Compare(Child(node, "input"), Kind::kAtMost, Child(node, "upper"))};
    } else if (const auto* found = std::ranges::find(kComparisons, type, &Comparison::type);
               found != kComparisons.end()) {
      result.terms = {Compare(Child(node, "left"), found->kind, Child(node, "right")),
                      Compare(Child(node, "right"), found->mirrored, Child(node, "left"))};
    }
    return result;
  }
};

bool MergesColumns(const Node& from) {
  return Text(from, "type") == "JOIN" &&
         (from.contains("using_columns") || Text(from, "ref_type") == "NATURAL" ||
          MergesColumns(Child(from, "left")) || MergesColumns(Child(from, "right")));
}

// Whether each row of the join comes from a row of each side, whatever other rows they have.
bool IsPlainJoin(const Node& join) {
  const std::string_view type = Text(join, "join_type");
  const std::string_view kind = Text(join, "ref_type");
  return (type == "INNER" || type == "LEFT" || type == "RIGHT" || type == "FULL") &&
         (kind == "REGULAR" || kind == "CROSS" || kind == "NATURAL") && !join.contains("sample") &&
         !join.contains("alias");
}

// See QueryShape::passed_columns. A window, a limit or a group would see the rows that are left
// out.
std::vector<std::string> PassedColumns(const Node& query) {
  const Node& from = Child(query, "from_table");
  const auto has_any = [](const Node& node, std::initializer_list<const char*> keys) {
    return std::ranges::any_of(keys, [&](const char* key) { return node.contains(key); });
  };
  if (Text(from, "type") != "BASE_TABLE" || has_any(from, {"sample", "column_name_alias"}) ||
      has_any(query, {"cte_map", "modifiers", "group_sets", "qualify", "sample"}) ||
      Text(query, "aggregate_handling") != "STANDARD_HANDLING" ||
      query.dump().find(R"("class":"WINDOW")") != std::string::npos) {
    return {};
  }
  const Node& items = Child(query, "select_list");
  std::vector<std::string> passed;
  std::vector<std::string> taken;  // Of two columns with one name, the first keeps it.
  for (const Node& item : items) {
    const Node& names = Child(item, "column_names");
    const bool bare = Text(item, "class") == "COLUMN_REF" && !item.contains("alias");
    if (Text(item, "class") == "STAR") {
      const bool plain = !has_any(item, {"replace_list", "rename_list", "expr", "relation_name",
                                         "exclude_list", "qualified_exclude_list", "alias"}) &&
                         Child(item, "columns") == false;
      return plain && items.size() == 1 ? std::vector<std::string>{"*"} : passed;
    }
    // A struct that is unnested gives columns of any names.
    if (!bare && (!item.contains("alias") || Text(item, "function_name") == "unnest")) break;
    const std::string name =
        Lowercase(bare ? names.back().get<std::string>() : std::string(Text(item, "alias")));
    if (bare && names.size() == 1 && std::ranges::count(taken, name) == 0) passed.push_back(name);
    taken.push_back(name);
  }
  return passed;
}

Condition OnlyOn(Condition condition, const std::vector<std::string>& columns) {
  for (Condition& term : condition.terms) term = OnlyOn(std::move(term), columns);
  const bool stays = condition.column.empty() || columns[0] == "*" ||
                     std::ranges::count(columns, Lowercase(condition.column)) > 0;
  return stays ? condition : Condition();
}

// Visits every node, known or not, so that no table or function is missed.
class ShapeReader {
 public:
  QueryShape Read(const Node& statement) && {
    Visit(statement);
    if (shape_.tables.size() == 1) shape_.passed_columns = PassedColumns(Child(statement, "node"));
    return std::move(shape_);
  }

 private:
  // `select` is the query whose WHERE clause filters the rows of `node`, if there is one.
  void Visit(const Node& node, const Node* select = nullptr) {
    if (node.is_array()) {
      for (const Node& item : node) Visit(item);
    }
    if (node.is_string() && IsFunctionKeyword(Lowercase(node.get<std::string>()))) {
      shape_.renames_keyword = true;
    }
    if (!node.is_object()) return;
    const size_t outer_names = with_names_.size();
    for (const Node& clause : Child(Child(node, "cte_map"), "map")) {
      Visit(clause);
      with_names_.push_back(Lowercase(Text(clause, "key")));
    }
    const std::string_view type = Text(node, "type");
    Note(node, type, select);
    for (const auto& [key, child] : node.items()) {
      if (key == "cte_map" || key == "column_names" || key == "function_name") continue;
      if (type == "SELECT_NODE" && key == "from_table") {
        Visit(child, node.contains("sample") ? nullptr : &node);
      } else if (type == "JOIN" && (key == "left" || key == "right")) {
        Visit(child, IsPlainJoin(node) ? select : nullptr);
      } else if (type == "RECURSIVE_CTE_NODE" && key == "right") {
        with_names_.push_back(Lowercase(Text(node, "cte_name")));
        Visit(child);
        with_names_.pop_back();
      } else {
        Visit(child);
      }
    }
    with_names_.resize(outer_names);
  }

  void Note(const Node& node, std::string_view type, const Node* select) {
    if (type.ends_with("_NODE") || type == "PIVOT") ++shape_.selects;
    if (node.contains("sample")) shape_.samples = true;
    if (node.contains("function_name")) {
      shape_.functions.push_back(Lowercase(Text(node, "function_name")));
    } else if (type == "COLUMN_REF") {
      for (const Node& part : Child(node, "column_names")) {
        std::string name = Lowercase(part.get<std::string>());
        if (IsFunctionKeyword(name)) shape_.functions.push_back(std::move(name));
      }
    } else if (type == "BASE_TABLE") {
      NoteTable(node, select);
    } else if (type == "TABLE_FUNCTION") {
      const std::string name = Lowercase(Text(Child(node, "function"), "function_name"));
      if (!GeneratesRows(name) && shape_.outside_input.empty()) shape_.outside_input = name + "()";
    } else if (type == "SHOW_REF" && !node.contains("query")) {
      shape_.outside_input = "SHOW";
    }
  }

  void NoteTable(const Node& node, const Node* select) {
    TableUse use;
    for (const char* part : {"catalog_name", "schema_name"}) {
      if (node.contains(part)) use.name.emplace_back(Text(node, part));
    }
    const std::string_view table = Text(node, "table_name");
    if (use.name.empty() && std::ranges::count(with_names_, Lowercase(table)) > 0) return;
    use.name.emplace_back(table);
    if (select != nullptr && !node.contains("sample") && !node.contains("column_name_alias")) {
      const ConditionReader reader = {.alias = node.contains("alias") ? Text(node, "alias") : table,
                                      .bare_names = !MergesColumns(Child(*select, "from_table"))};
      use.condition = reader.Read(Child(*select, "where_clause"));
    }
    shape_.tables.push_back(std::move(use));
  }

  QueryShape shape_;
  std::vector<std::string> with_names_;
};

// DuckDB makes several statements of a PIVOT that leaves its values open, and describes none of
// them. With a list of values it is one query, which reads the same.
std::string WithClosedPivots(const std::string& sql) {
  const std::vector<Token> tokens = Tokenize(sql);
  std::vector<size_t> ends;
  for (size_t start = 0; start < tokens.size(); ++start) {
    if (!tokens[start].Is("pivot") && !tokens[start].Is("pivot_wider")) continue;
    if (start > 0 && !tokens[start - 1].Is("(") && !tokens[start - 1].Is(")")) continue;
    const int depth = tokens[start].depth;
    bool open = false;
    for (size_t i = start + 1; i <= tokens.size(); ++i) {
      const auto is = [&](std::string_view word) {
        return i < tokens.size() && tokens[i].depth == depth && tokens[i].Is(word);
      };
      const bool last = i == tokens.size() || tokens[i].depth < depth || is("using") ||
                        is("group") || is("order") || is("limit");
      if (open && (last || is(","))) ends.push_back(tokens[i - 1].text.end() - sql.data());
      if (last) break;
      if (is("on") || is(",") || is("in")) open = !is("in");
    }
  }
  std::string closed = sql;
  std::ranges::sort(ends, std::greater());
  for (const size_t end : ends) closed.insert(end, " IN (NULL)");
  return closed;
}

// The readers above take a member that is there for one that says something.
Node Parse(SqlSession& session, const std::string& sql) {
  return syntax::Parse(session, sql, /*sparse=*/true);
}

}  // namespace

void QueryShape::Narrow(const Condition& condition) {
  if (passed_columns.empty()) return;
  tables[0].condition = {.terms = {tables[0].condition, OnlyOn(condition, passed_columns)}};
}

bool HasOpenPivot(const std::string& sql) { return WithClosedPivots(sql) != sql; }

std::optional<QueryShape> ReadQueryShape(SqlSession& session, const std::string& sql) {
  Node tree = Parse(session, sql);
  if (Text(tree, "error_type") == "not implemented") tree = Parse(session, WithClosedPivots(sql));
  const Node& statements = Child(tree, "statements");
  if (statements.size() != 1) return std::nullopt;
  return ShapeReader().Read(statements[0]);
}

std::string SqlOfNode(SqlSession& session, const std::string& node) {
  const std::string tree = R"({"error":false,"statements":[{"node":)" + node + "}]}";
  return session.QueryText("SELECT json_deserialize_sql(" + QuoteText(tree) + ")")[0][0].value();
}

std::optional<Literal> EvaluateFormula(SqlSession& session, const Literal& formula) {
  const std::string node =
      R"({"type":"SELECT_NODE","cte_map":{},)"
      R"("from_table":{"type":"EMPTY"},"aggregate_handling":"STANDARD_HANDLING","select_list":[)" +
      formula.text + "]}";
  try {
    const std::string select = SqlOfNode(session, node);
    // Without TRY, an impossible cast would end the transaction.
    const TextRows rows = session.QueryText(fmt::format(
        "SELECT typeof(TRY({0})), TRY({0})::VARCHAR", select.substr(select.find(' ') + 1)));
    if (rows.size() != 1 || !rows[0][1] || rows[0][0] == "VARCHAR") return std::nullopt;
    return Literal{*rows[0][1], *rows[0][0]};
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kQuery) throw;
    return std::nullopt;  // If the fault is the query's, the query will say so.
  }
}

void CheckSyntax(SqlSession& session, const std::string& sql) {
  const Node tree = Parse(session, sql);
  if (Text(tree, "error_type") != "parser") return;
  throw Error(ErrorKind::kQuery, "Parser Error: " + std::string(Text(tree, "error_message")));
}

}  // namespace tarn
