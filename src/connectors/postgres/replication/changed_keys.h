#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "connectors/postgres/replication/log_position.h"
#include "connectors/postgres/replication/message.h"
#include "connectors/postgres/replication/table_setup.h"

namespace tarn::postgres {

// Which transactions a snapshot sees.
class Visibility {
 public:
  // `text` is pg_current_snapshot's.
  explicit Visibility(std::string_view text);

  // REQUIRES: the transaction has committed.
  bool Sees(uint32_t transaction) const;

 private:
  uint32_t first_unseen_ = 0;
  std::vector<uint32_t> running_;
};

// Gathers from pgoutput's messages the keys of the rows that changed, for all published tables.
class ChangedKeys {
 public:
  // Past `most_bytes` it forgets the keys of the table that has most.
  ChangedKeys(const std::map<Oid, TableSetup>& published, int64_t most_bytes);

  // Must come before Add. Each snapshot is later than the last.
  void See(Visibility visibility);
  void Add(Message message);

  // The commit of the first transaction so far that the snapshot does not see.
  std::optional<Lsn> FirstUnseen() const;

  // The keys that transactions from `start` on have changed in a table, each as its values in the
  // order of TableSetup::key with a NUL after each. Nullopt if it has changed in other ways.
  // They last until the next Add.
  std::optional<std::vector<std::string_view>> Since(Oid table, Lsn start) const;

 private:
  struct Table {
    std::vector<TableSetup::KeyColumn> key;
    std::unordered_map<std::string, Lsn> keys;  // With the last commit that changed each.
    Lsn untold = 0;                             // The last commit whose keys are not known.
    int64_t bytes = 0;
  };
  struct Leaf {
    Oid table = 0;
    std::vector<size_t> key_fields;  // Empty unless its messages hold the table's whole key.
  };
  struct Commit {
    uint32_t transaction = 0;
    Lsn lsn = 0;
  };
  using Fields = std::vector<std::optional<std::string_view>>;

  void DescribeLeaf(Message& message);
  void AddChange(char kind, Message& message);
  void AddKey(const Leaf& leaf, const Fields& fields);
  void Forget(Table& table);

  std::map<Oid, Table> tables_;
  std::unordered_multimap<Oid, Leaf> leaves_;  // A partition may be published by itself too.
  std::optional<Visibility> visibility_;
  std::vector<Commit> unseen_;
  Lsn commit_ = 0;  // Of the transaction that is arriving.
  int64_t spare_bytes_;
  Fields fields_;
};

}  // namespace tarn::postgres
