#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/mssql/settings.h"

struct tds_dblib_dbprocess;  // NOLINT(readability-identifier-naming)

namespace tarn::mssql {

// A session with SQL Server, with the ANSI settings on. An error ends its transaction, and so does
// closing it. Failures are kData for a refused row, kDropped or kSource. For one thread at a time.
class Connection {
 public:
  explicit Connection(const Settings& settings);

  // Values are text, and NULL is empty.
  using Row = std::vector<std::string>;
  std::vector<Row> Query(const std::string& sql);

  // Throws unless a call of DB-Library has `succeeded` without a complaint.
  void Check(bool succeeded) const;
  tds_dblib_dbprocess* handle() const { return handle_.get(); }

 private:
  struct Closer {
    void operator()(tds_dblib_dbprocess* handle) const noexcept;
  };

  void Send(const std::string& sql) const;
  std::vector<Row> Receive() const;

  std::unique_ptr<tds_dblib_dbprocess, Closer> handle_;
};

// [A name], and N'a text'.
std::string Bracket(std::string_view name);
std::string Literal(std::string_view text);

}  // namespace tarn::mssql
