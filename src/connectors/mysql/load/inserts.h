#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "connectors/mysql/connection.h"
#include "connectors/target.h"

// Rows go as the parameters of prepared INSERTs of many rows each. Unlike LOAD DATA LOCAL, that
// works on a server as it is installed, fails on a bad row, and gives no server a way to ask for a
// file.
namespace tarn::mysql {

// The rows of one statement.
struct InsertPacket {
  int64_t first_row = 0;
  int64_t rows = 0;
  std::string bytes;  // A COM_STMT_EXECUTE that lacks only its statement's id.
};

// `most_bytes` is the server's max_allowed_packet. Throws RefusedValue.
std::vector<InsertPacket> EncodeInserts(const LoadPlan& plan, const LoadBatch& batch,
                                        int64_t most_bytes);

std::string InsertSql(const LoadPlan& plan, const std::string& table, int64_t rows);

// Sends packets into one table, whose name is quoted.
class Inserter {
 public:
  Inserter(Connection& connection, const LoadPlan& plan, std::string table)
      : connection_(connection), plan_(plan), table_(std::move(table)) {}

  // Throws as RunStrictly does.
  void Send(std::vector<InsertPacket>& packets);

 private:
  Connection& connection_;
  const LoadPlan& plan_;
  std::string table_;
  std::map<int64_t, uint32_t> statements_;  // By their number of rows.
};

}  // namespace tarn::mysql
