#pragma once

#include <map>
#include <string>
#include <vector>

#include "sql/session.h"

namespace tarn {

struct Parameters {
  std::map<std::string, std::string> named;  // For $name, by the name in lower case.
  std::vector<std::string> positional;       // For each ? in turn, or for $1 and ?1.
};

// A statement with the value of each parameter. A value becomes one literal in brackets, so that
// it is never read as SQL, and DuckDB gives it the type that its place calls for.
class BoundStatement {
 public:
  // The statements of a script. Throws kUsage for a parameter without a value, or the reverse.
  static std::vector<BoundStatement> Split(const std::string& script, const Parameters& parameters);

  // With every value as a text literal.
  std::string Sql() const;

  // As text, a number would be rounded in an integer's place, and is ambiguous in places such as
  // `current_date - ?`. These make it a number literal there. The second returns whether it did.
  // REQUIRES: `session` has the tables that the statement names.
  void KeepFractions(SqlSession& session);
  bool ResolveAmbiguities(SqlSession& session);

 private:
  struct Value {
    std::string text;
    bool as_number = false;
    std::string sql_after;
  };

  // With `literal` for one value, and NULL for the others.
  std::string Probe(const Value& value, const std::string& literal) const;

  std::string sql_before_;
  std::vector<Value> values_;
};

}  // namespace tarn
