#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "sql/session.h"

namespace tarn {

// Sources that a session may read without their being in the lake. `name.orders` is the table
// `orders` of the source `name`, and `name` alone is the table that the source is taken to mean.
class BorrowedTables {
 public:
  // Reads a table of a source, and returns a SELECT for its rows. `table` may be empty.
  using Fetch = std::function<std::string(SqlSession& session, const std::string& source,
                                          const std::string& table)>;

  BorrowedTables() = default;
  BorrowedTables(std::vector<std::string> sources, Fetch fetch)
      : sources_(std::move(sources)), fetch_(std::move(fetch)) {}

  const std::vector<std::string>& sources() const { return sources_; }

  // Call it once, before any statement.
  void Prepare(SqlSession& session) const;
  // Fetches the table that DuckDB missed in `sql`, once. Returns false if it is not a source's.
  bool Provide(SqlSession& session, const std::string& sql, const std::string& missing);

 private:
  bool Add(SqlSession& session, const std::string& source, const std::vector<std::string>& table);

  std::vector<std::string> sources_;
  Fetch fetch_;
  std::set<std::string> views_;
};

}  // namespace tarn
