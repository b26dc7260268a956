#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "connectors/mysql/connection.h"
#include "connectors/mysql/relation.h"
#include "connectors/mysql/settings.h"

namespace tarn::mysql {

// The connections of one source, made when first needed and kept from table to table.
// Not thread-safe.
class ConnectionPool {
 public:
  explicit ConnectionPool(Settings settings) : settings_(std::move(settings)) {}

  Connection& At(size_t index);
  // Ends every transaction. If one connection has failed, the others are closed too.
  void Reset() noexcept;

  const Settings& settings() const { return settings_; }

 private:
  const Settings settings_;
  std::vector<std::unique_ptr<Connection>> connections_;
  bool reached_ = false;
};

// One committed state of one table, as one or more connections see it. MySQL cannot hand a state
// from one to another, so they all begin while a brief lock keeps writers from the table.
class Snapshot {
 public:
  // Uses `pool` until it ends, and at most `threads` of its connections for reading.
  Snapshot(ConnectionPool& pool, const ReadRequest& request, int threads);

  const Relation& relation() const { return relation_; }
  // Each for one thread at a time.
  std::span<Connection* const> connections() const { return connections_; }
  // For the report: why there is only one connection, if more would have helped.
  const std::string& note() const { return note_; }

 private:
  struct Resetter {
    void operator()(ConnectionPool* pool) const noexcept { pool->Reset(); }
  };

  void BeginAlone(const ReadRequest& request);
  bool BeginTogether(const ReadRequest& request, size_t wanted);

  std::unique_ptr<ConnectionPool, Resetter> pool_;
  std::vector<Connection*> connections_;
  Relation relation_;
  std::string note_;
};

// Lends a few connections to more threads, in the order of their slices: the writer holds back a
// slice that is ahead, which must not have the connection that an earlier one waits for.
class ConnectionQueue {
 public:
  explicit ConnectionQueue(std::span<Connection* const> connections)
      : free_(connections.begin(), connections.end()) {}

  // Turns count from 0, and none may be left out. Any thread may call.
  void WithConnection(size_t turn, const std::function<void(Connection&)>& work);

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Connection*> free_;
  size_t turn_ = 0;
};

}  // namespace tarn::mysql
