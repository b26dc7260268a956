#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "connectors/target.h"

namespace tarn {

// What `replace` makes of a table that has other columns than the query, for a system that keeps a
// table's definition as SQL. Whatever still applies to the query's columns is carried over.
class Replacement {
 public:
  // `create_sql` made `old`, and is in standard quotes. Throws kData if they do not match.
  // `keeps_names` is false where constraints cannot have their names while the old table exists.
  Replacement(const TargetTable& old, std::string_view create_sql, const TargetTable& wanted,
              bool keeps_names = true);

  // "(a INT NOT NULL, UNIQUE (a))", for CREATE TABLE.
  std::string Definition() const;
  // What followed the old definition, such as its engine.
  const std::string& options() const { return options_; }

  // Whether a CREATE INDEX still applies. If not, it counts as lost.
  bool KeepsIndex(const std::string& name, std::string_view sql);
  void Lose(std::string what) { lost_.push_back(std::move(what)); }
  // For the report.
  std::vector<std::string> Notes() const;

 private:
  std::string CarryColumn(const TargetColumn& old, std::string_view sql,
                          const TargetColumn& wanted);
  void CarryConstraint(std::string_view sql);
  bool UsesGoneColumn(std::string_view sql) const;

  std::vector<std::string> gone_;
  bool keeps_key_;
  bool keeps_names_;
  std::vector<std::string> parts_;
  std::string options_;
  std::vector<std::string> lost_;
};

}  // namespace tarn
