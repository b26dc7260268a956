#include "sql/parameters.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "sql/tokens.h"

namespace tarn {
namespace {

// Hands out the values, and remembers which were asked for.
class ValueSource {
 public:
  explicit ValueSource(const Parameters& parameters) : parameters_(&parameters) {}

  const std::string& Take(std::string_view placeholder) {
    const std::string name = Lowercase(placeholder.substr(1));
    if (const auto found = parameters_->named.find(name); found != parameters_->named.end()) {
      names_used_.insert(name);
      return found->second;
    }
    size_t position = positions_used_ + 1;
    if (!name.empty() &&
        std::from_chars(name.data(), name.data() + name.size(), position).ec != std::errc()) {
      throw Error(ErrorKind::kUsage, fmt::format("{} has no value", placeholder))
          .WithHint(fmt::format("add --param {}=VALUE", placeholder.substr(1)));
    }
    if (position == 0 || position > parameters_->positional.size()) {
      throw Error(ErrorKind::kUsage, fmt::format("parameter {} of the SQL has no value", position))
          .WithHint("add one --arg VALUE for each ?");
    }
    positions_used_ = std::max(positions_used_, position);
    return parameters_->positional[position - 1];
  }

  // A value that is left over most often means that the shell ate a `$name`.
  void CheckAllUsed() const {
    for (const auto& [name, value] : parameters_->named) {
      if (names_used_.contains(name)) continue;
      throw Error(ErrorKind::kUsage, fmt::format("the SQL has no parameter ${}", name))
          .WithHint("put the SQL in single quotes, so that the shell leaves each $ alone");
    }
    if (positions_used_ == parameters_->positional.size()) return;
    throw Error(ErrorKind::kUsage,
                fmt::format("the SQL takes {}, and --arg gives {}",
                            FormatCount(static_cast<int64_t>(positions_used_), "value"),
                            parameters_->positional.size()))
        .WithHint("give one --arg for each ? that is not in quotes");
  }

 private:
  const Parameters* parameters_;
  std::set<std::string> names_used_;
  size_t positions_used_ = 0;
};

bool IsNumber(std::string_view text) {
  double value = 0;
  return !text.empty() && text.find_first_not_of("0123456789+-.eE") == std::string_view::npos &&
         std::from_chars(text.begin(), text.end(), value).ptr == text.end();
}

}  // namespace

std::vector<BoundStatement> BoundStatement::Split(const std::string& script,
                                                  const Parameters& parameters) {
  ValueSource source(parameters);
  std::vector<BoundStatement> statements;
  for (const std::string& sql : SplitStatements(script)) {
    BoundStatement& statement = statements.emplace_back();
    std::string* piece = &statement.sql_before_;
    const char* copied = sql.data();
    const std::vector<Token> tokens = Tokenize(sql);
    for (const Token& token : tokens) {
      // The parameters of a PREPARE are for EXECUTE to fill.
      if (token.kind != Token::Kind::kParameter || tokens[0].Is("prepare")) continue;
      piece->assign(copied, token.text.data());
      piece = &statement.values_.emplace_back(Value{.text = source.Take(token.text)}).sql_after;
      copied = token.text.end();
    }
    piece->assign(copied, sql.data() + sql.size());
  }
  source.CheckAllUsed();
  return statements;
}

std::string BoundStatement::Sql() const {
  std::string sql = sql_before_;
  for (const Value& value : values_) {
    sql += "(" + (value.as_number ? value.text : QuoteText(value.text)) + ")" + value.sql_after;
  }
  return sql;
}

std::string BoundStatement::Probe(const Value& value, const std::string& literal) const {
  std::string sql = sql_before_;
  for (const Value& other : values_) {
    sql += "(" + (&other == &value ? literal : "NULL") + ")" + other.sql_after;
  }
  return sql;
}

void BoundStatement::KeepFractions(SqlSession& session) {
  for (Value& value : values_) {
    if (!IsNumber(value.text) || value.text.find_first_of(".eE") == std::string::npos) continue;
    // These are Arrow's integers, decimals and 128-bit integers.
    const std::string type = session.ParameterType(Probe(value, "$1"));
    value.as_number = type.find_first_of("cCsSiIlLdw") == 0;
  }
}

bool BoundStatement::ResolveAmbiguities(SqlSession& session) {
  bool changed = false;
  const auto is_open = [](const Value& value) { return !value.as_number && IsNumber(value.text); };
  for (Value& value : values_) {
    if (!is_open(value) || session.Binds(Probe(value, QuoteText(value.text)))) continue;
    value.as_number = changed = true;
  }
  // In `? + ?`, neither is at fault alone.
  if (!std::ranges::any_of(values_, is_open) || session.Binds(Sql())) return changed;
  for (Value& value : values_) {
    if (is_open(value) && session.ParameterType(Probe(value, "$1")) != "u") {
      value.as_number = changed = true;
    }
  }
  return changed;
}

}  // namespace tarn
