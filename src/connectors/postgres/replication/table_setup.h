#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "connectors/postgres/connection.h"

namespace tarn::postgres {

// What the catalog says of how a table is replicated.
struct TableSetup {
  struct KeyColumn {
    std::string name;
    std::string type;  // As SQL spells it.

    bool operator==(const KeyColumn& other) const = default;
  };

  std::string sql_name;
  std::string unfit;        // Why it must not be published, such as "it is a view"; else empty.
  std::vector<Oid> leaves;  // The tables that hold its rows: itself, or its partitions.
  // Columns that the log gives of every changed row, and that tell rows apart. It may have none.
  std::vector<KeyColumn> key;
  bool published = false;
  // Changes whenever rows may have changed without a word in the log, as by ATTACH PARTITION, a
  // rewrite, or a spell outside the publication.
  uint64_t hash = 0;
};

// Neither takes a lock on a table. A table that is gone is unfit.
TableSetup DescribeSetup(Connection& connection, const std::string& publication, Oid table);
std::map<Oid, TableSetup> DescribePublished(Connection& connection, const std::string& publication);

}  // namespace tarn::postgres
