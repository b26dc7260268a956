#include "serve/postgres/dialect.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "connectors/postgres/types/text_form.h"
#include "serve/postgres/parameter_values.h"
#include "serve/postgres/system_functions.h"
#include "serve/postgres/system_tables.h"
#include "serve/postgres/wire.h"
#include "sql/tokens.h"

namespace tarn::pgwire {
namespace {

using Kind = Token::Kind;

constexpr int kDeepest = 500;

bool IsName(const Token& token) { return token.kind == Kind::kWord || token.kind == Kind::kName; }

// '{a,b}' as a list. Any other SQL stays as it is.
std::string ListOfLiteral(const std::string& sql) {
  const std::vector<Token> tokens = Tokenize(sql);
  if (tokens.size() != 1 || tokens[0].kind != Kind::kText) return sql;
  const auto elements = postgres::ParseList(tokens[0].Value(), ',');
  if (!elements) return sql;
  std::vector<std::string> items;
  for (const auto& element : *elements) items.push_back(element ? QuoteText(*element) : "NULL");
  return "[" + Join(items, ", ") + "]";
}

// Copies a query term by term, with the space between them.
class Translator {
 public:
  Translator(std::string_view sql, const Settings& settings, int32_t process)
      : tokens_(Tokenize(sql)), functions_(settings, process), database_(settings.database()) {
    for (size_t i = 0; i < tokens_.size(); ++i) {
      const bool qualifies = Is(i + 1, ".");
      if (Names(i, "public") && !qualifies) public_is_schema_ = false;
      if (qualifies && (Names(i, "pg_catalog") || Names(i, "information_schema")))
        of_catalog_ = true;
      if ((Is(i - 1, "from") || Is(i - 1, "join")) && IsName(tokens_[i]) &&
          IsSystemTable("pg_catalog", Lowercase(tokens_[i].Value()))) {
        of_catalog_ = true;
      }
    }
  }

  std::string Translate() {
    std::string sql = Terms(false);
    while (next_ < tokens_.size()) {
      sql += Take();  // A bracket that closes nothing.
      sql += Terms(false);
    }
    return sql;
  }

  const std::set<std::string>& tables() const { return tables_; }
  const std::vector<Command>& assignments() const { return assignments_; }

 private:
  bool Is(size_t i, std::string_view word) const {
    return i < tokens_.size() && tokens_[i].Is(word);
  }

  bool Names(size_t i, std::string_view name) const {
    return i < tokens_.size() && IsName(tokens_[i]) && EqualsIgnoringCase(tokens_[i].Value(), name);
  }

  bool Skip(std::string_view word) {
    if (!Is(next_, word)) return false;
    ++next_;
    return true;
  }

  bool SkipQualifier(std::string_view name) {
    if (!Names(next_, name) || !Is(next_ + 1, ".") || next_ + 2 == tokens_.size()) return false;
    next_ += 2;
    return true;
  }

  std::string Space() const {
    if (next_ == 0 || next_ == tokens_.size()) return "";
    return {tokens_[next_ - 1].text.end(), tokens_[next_].text.begin()};
  }

  // PostgreSQL folds bare names, and its clients look columns up by the folded ones.
  std::string Take() {
    const Token& token = tokens_.at(next_++);
    return of_catalog_ && token.kind == Kind::kWord ? Lowercase(token.text)
                                                    : std::string(token.text);
  }

  // Up to a closing bracket, or to a comma.
  std::string Terms(bool stop_at_comma) {
    CheckDepth(++depth_);
    const int level = next_ < tokens_.size() ? tokens_[next_].depth : 0;
    std::string sql;
    while (next_ < tokens_.size() && !Is(next_, ")") &&
           !(stop_at_comma && Is(next_, ",") && tokens_[next_].depth == level)) {
      if (depth_ == 1 && (Is(next_, "select") || Is(next_, "from")))
        in_select_list_ = Is(next_, "select");
      const bool opens_item = depth_ == 1 && in_select_list_ && tokens_[next_].depth == 0 &&
                              (Is(next_ - 1, "select") || Is(next_ - 1, ","));
      sql += Space();
      std::string title;
      sql += Term(title);
      const bool ends_item = next_ == tokens_.size() || Is(next_, ",") || Is(next_, "from");
      if (opens_item && ends_item && !title.empty()) sql += " AS " + QuoteName(title) + " ";
    }
    --depth_;
    return sql;
  }

  // `title` gets the name that PostgreSQL gives such a column, where DuckDB's would not do.
  std::string Term(std::string& title) {
    if (of_catalog_) {
      if (std::optional<std::string> sql = Operator()) return *sql;
    }
    const bool is_column = IsName(tokens_[next_]) && !Is(next_ + 1, "(");
    std::string sql = IsName(tokens_[next_]) && !Is(next_ - 1, ".") ? NameOrCall(title)
                      : Is(next_, "(")                              ? Group()
                                                                    : Take();
    for (int casts = 0; of_catalog_ && Is(next_, ":") && Is(next_ + 1, ":"); ++casts) {
      CheckDepth(casts);
      next_ += 2;
      SkipQualifier("pg_catalog");
      if (next_ == tokens_.size()) break;
      const std::string type = Lowercase(tokens_[next_++].Value());
      if (Is(next_, "[")) sql = ListOfLiteral(sql);
      sql = SystemFunctions::Cast(sql, type, is_column && casts == 0);
    }
    return sql;
  }

  std::string Group() {
    ++next_;
    const std::string inside = Terms(false);
    const std::string space = Space();
    return "(" + inside + space + (Skip(")") ? ")" : "");
  }

  std::string NameOrCall(std::string& title) {
    if (Names(next_ + 2, "public") || Names(next_ + 2, "information_schema"))
      SkipQualifier(database_);
    if (public_is_schema_ && SkipQualifier("public")) return "main." + Take();
    const bool opens_from = Is(next_ - 1, "from") || Is(next_ - 1, "join");
    const bool in_information_schema = SkipQualifier("information_schema");
    const bool qualified = in_information_schema || SkipQualifier("pg_catalog");
    const std::string name = Lowercase(tokens_[next_].Value());
    if (Is(next_ + 1, "(") && functions_.Has(name)) {
      title = name;
      if (name == "set_config") NoteAssignment();
      return functions_.Call(name, Arguments());
    }
    if (tokens_[next_].kind == Kind::kWord && !Is(next_ - 1, "as") &&
        SystemFunctions::IsKeyword(name)) {
      ++next_;
      title = name;
      return functions_.Call(name, {});
    }
    if (!of_catalog_) return Take();
    if (IsSystemTable(in_information_schema ? "information_schema" : "pg_catalog", name)) {
      tables_.insert(name);
    } else if (qualified && opens_from && !Is(next_ + 1, "(")) {
      throw Rejection(state::kUndefinedTable,
                      fmt::format("the server has no system table '{}'", name));
    }
    std::string sql = Take();
    while (Is(next_, ".") && next_ + 1 < tokens_.size()) {
      sql += Take();
      sql += Take();
    }
    if (name == "any" || name == "all") {
      if (!Is(next_, "(") || !Is(next_ + 2, ")")) return sql;
      next_ += 3;
      return sql + "(" + ListOfLiteral(std::string(tokens_[next_ - 2].text)) + ")";
    }
    // A keyword such as IN has a space after it, or else is no whole item of a select list.
    if (!Is(next_, "(") || !Space().empty()) return sql;
    if (name != "distinct" && name != "not" && name != "cast") title = name;
    sql += Group();
    return opens_from && (name == "generate_series" || name == "unnest") ? sql + AliasOfSeries()
                                                                         : sql;
  }

  void NoteAssignment() {
    const auto is_text = [&](size_t i) { return tokens_[i].kind == Kind::kText && Is(i + 1, ","); };
    if (!Is(next_ + 7, ")") || !is_text(next_ + 2) || !is_text(next_ + 4)) {
      throw Rejection(state::kNotSupported, "set_config() takes only constants here", "use SET");
    }
    assignments_.push_back({.kind = Command::Kind::kSet,
                            .name = tokens_[next_ + 2].Value(),
                            .value = tokens_[next_ + 4].Value(),
                            .only_in_transaction = Is(next_ + 6, "true")});
  }

  // PostgreSQL names a table function's one column after its alias. This gives the alias so.
  std::string AliasOfSeries() {
    static const std::set<std::string> kClauses = {"cross", "full",  "group", "inner", "join",
                                                   "left",  "limit", "on",    "order", "right",
                                                   "union", "where", "with"};
    Skip("as");
    if (next_ == tokens_.size() || !IsName(tokens_[next_]) || Is(next_ + 1, "(") ||
        kClauses.contains(Lowercase(tokens_[next_].text))) {
      return "";
    }
    return fmt::format(" {0}({0})", Take());
  }

  std::vector<std::string> Arguments() {
    std::vector<std::string> arguments;
    next_ += 2;
    while (next_ < tokens_.size() && !Skip(")")) {
      arguments.push_back(Terms(true));
      Skip(",");
    }
    return arguments;
  }

  // Those that mean something else to DuckDB. There `~` matches all of a text, and LIKE has no
  // escape unless it is given one.
  std::optional<std::string> Operator() {
    if (Skip("collate")) {
      SkipQualifier("pg_catalog");
      if (next_ < tokens_.size()) ++next_;
      return " ";
    }
    std::string title;
    if ((Is(next_, "like") || Is(next_, "ilike")) && next_ + 1 < tokens_.size() &&
        tokens_[next_ + 1].kind >= Kind::kText && !Is(next_ + 2, "escape") && !Is(next_ + 2, "|") &&
        tokens_[next_ + 1].kind <= Kind::kParameter) {
      const std::string like = Take();
      return like + " " + Term(title) + (Is(next_, "escape") ? "" : " ESCAPE '\\' ");
    }
    std::string spelling;
    if (Is(next_, "operator") && Is(next_ + 1, "(")) {
      next_ += 2;
      SkipQualifier("pg_catalog");
      while (next_ < tokens_.size() && !Skip(")")) spelling += Take();
    } else if (Is(next_, "~") && !Is(next_ + 1, "~") && !Is(next_ - 1, "~")) {
      spelling = Take();
      if (Skip("*")) spelling += '*';
    } else {
      return std::nullopt;
    }
    const bool any_case = spelling.ends_with("~*");
    if (any_case) spelling.pop_back();
    if ((spelling != "~" && spelling != "!~") || next_ == tokens_.size()) return spelling;
    CheckDepth(++depth_);
    const std::string pattern = Term(title);
    --depth_;
    return fmt::format("{} ('(?s{}).*(?:' || {} || ').*')", spelling, any_case ? "i" : "", pattern);
  }

  static void CheckDepth(int depth) {
    if (depth <= kDeepest) return;
    throw Rejection(state::kLimitExceeded,
                    fmt::format("the query nests more than {} deep", kDeepest));
  }

  std::vector<Token> tokens_;
  SystemFunctions functions_;
  std::string database_;
  bool of_catalog_ = false;
  bool public_is_schema_ = true;  // And not a column or an alias.
  size_t next_ = 0;
  int depth_ = 0;
  bool in_select_list_ = false;
  std::set<std::string> tables_;
  std::vector<Command> assignments_;
};

}  // namespace

std::vector<Command> Translate(QueryService& service, const Settings& settings, int32_t process,
                               QueryRequest& request) {
  Translator translator(request.sql, settings, process);
  std::string sql = translator.Translate();
  std::string clauses;
  if (sql != request.sql || !translator.tables().empty())
    clauses = SystemClauses(service, settings, request, translator.tables(), sql);
  if (!clauses.empty()) {
    const std::vector<Token> tokens = Tokenize(sql);
    if (tokens.size() > 2 && tokens[0].Is("with")) {
      sql.insert(tokens[tokens[1].Is("recursive") ? 2 : 1].text.data() - sql.data(),
                 clauses + ",\n");
    } else {
      sql = fmt::format("WITH {}\n{}", clauses, sql);
    }
  }
  // A function may have dropped the argument that was the last parameter.
  std::vector<ParameterValue>& values = request.parameters.positional;
  if (sql != request.sql)
    values.erase(values.begin() + std::min(CountParameters(sql), values.size()), values.end());
  request.sql = std::move(sql);
  request.own_bytes = clauses.size();
  return translator.assignments();
}

}  // namespace tarn::pgwire
