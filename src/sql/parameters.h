#pragma once

#include <map>
#include <string>
#include <vector>

#include "sql/session.h"

namespace tarn {

struct ParameterValue {
  ParameterValue(std::string value) : text(std::move(value)) {}
  // A value whose type is known, such as NULL. REQUIRES: no user's text is in `sql` unquoted.
  static ParameterValue Sql(std::string sql);

  std::string text;
  bool is_sql = false;
};

struct Parameters {
  std::map<std::string, ParameterValue> named;  // For $name, by the name in lower case.
  std::vector<ParameterValue> positional;       // For each ? in turn, or for $1 and ?1.
};

// A statement with the value of each parameter. A value becomes one literal in brackets, so that
// it is never read as SQL, and DuckDB gives it the type that its place calls for.
class BoundStatement {
 public:
  // The statements of a script. Throws kUsage for a parameter without a value, or the reverse.
  static std::vector<BoundStatement> Split(const std::string& script, const Parameters& parameters);

  // Every value is a text literal until ChooseTypes is called.
  std::string Sql() const;

  // Makes a number literal of a number in a place where text is ambiguous, as in
  // `current_date - ?`, or would be rounded, as a fraction is in an integer's place. That takes
  // time, so it is for a statement that has a fraction or that DuckDB could not plan. Returns
  // whether there is a number, and DuckDB can plan the statement now.
  // REQUIRES: `session` has the tables that the statement names.
  bool ChooseTypes(SqlSession& session);
  bool HasFraction() const;

 private:
  struct Value {
    std::string text;
    bool as_number = false;
    std::string sql_after;
  };

  bool MayBeRounded(SqlSession& session, const Value& value) const;
  bool Disambiguate(SqlSession& session, const std::string& error, int& attempts_left);

  std::string sql_before_;
  std::vector<Value> values_;
};

}  // namespace tarn
