#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "connectors/postgres/connection.h"
#include "connectors/postgres/replication/log_position.h"
#include "connectors/postgres/replication/table_setup.h"

namespace tarn::postgres {

// Thrown where other sessions' transactions have stayed open for too long to wait for them.
struct TransactionsStayOpen : std::exception {};

// Runs `action`, which needs a slot, again while another session holds that. Throws kBusy at last.
void WhenSlotIsFree(Connection& connection, const std::function<void()>& action);

// A replication slot and the publication of the same name, through an ordinary connection. Each
// statement is a transaction of its own, and leaves no setting behind.
class Slot {
 public:
  struct State {
    bool has_slot = false;
    bool has_publication = false;
    bool usable = false;  // It has both, and the server has kept the slot's log.
    Lsn confirmed = 0;
    int64_t usual_bytes = 0;  // How much log the server expects to hold.
    Lsn end = 0;              // Of the server's log.
    int64_t started = 0;      // When the server was started.
    std::string wal_level;
    bool is_standby = false;
  };

  // `connection` must outlive it.
  Slot(Connection& connection, std::string name)
      : connection_(connection), name_(std::move(name)) {}

  State Look();

  // Publishes the table, first making both afresh unless they are usable. Callers take turns, or
  // each would remove what another has half made.
  void Publish(const TableSetup& table);
  // A place from which the slot has all changes of a published table that a later snapshot does not
  // see.
  Lsn Join(const TableSetup& table);
  void Unpublish(const TableSetup& table);
  void Advance(Lsn lsn);
  void Remove();

  // A place that the log is durable up to, and after every commit so far.
  Lsn Flush();

 private:
  Result Write(const std::string& sql);
  void WriteWithRight(const std::string& sql, const std::string& fix);
  void AwaitWriters(std::span<const Oid> tables);

  Connection& connection_;
  std::string name_;
};

}  // namespace tarn::postgres
