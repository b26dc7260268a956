#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/resources.h"
#include "catalog/lake_paths.h"
#include "serve/query_failure.h"
#include "sql/parameters.h"
#include "sql/result_writer.h"

namespace tarn {

struct QueryLimits {
  // For one query, apart from the time that it waits for its client to read.
  std::chrono::microseconds time = std::chrono::seconds(60);
  size_t request_bytes = size_t{1} << 20;  // The SQL and its parameters.
  int at_once = 8;                         // Queries that compute at the same time.
  std::chrono::microseconds wait = std::chrono::seconds(10);  // For a turn among those.
  size_t cache_bytes = size_t{64} << 20;
};

struct QueryRequest {
  std::string sql;
  Parameters parameters;
  ResultStyle style;
  bool use_cache = true;
  // Asked now and then by the thread that waits in Answer::Next. True cancels the query.
  std::function<bool()> abandoned;
  std::optional<int64_t> snapshot;  // One that the caller has pinned. Else the latest.
  size_t own_bytes = 0;             // Those of `sql` that a port added, which no limit counts.
};

// The bytes of one answer, computed a little ahead of their reader. Dropping it cancels the query.
// It must not outlive its service. One thread at a time may use it.
class Answer {
 public:
  virtual ~Answer() = default;

  // The next piece, good until the next call, or an empty one at the end. The first is the whole
  // answer or at least 256 kB of it, so most failures are thrown before anything is sent.
  virtual std::string_view Next() = 0;
  // Whether the piece that Next gave last is known to end the answer.
  virtual bool done() const = 0;
};

struct QueryCounts {
  int64_t queries = 0;
  int64_t cache_hits = 0;
  int64_t failures = 0;
  int64_t running = 0;
  int64_t cache_bytes = 0;
};

// Answers the queries of clients that are trusted with the lake's rows and with nothing else. A
// query sees every commit that ended before it started. All of them together keep to `resources`.
// There need be no lake yet. Any thread may call it.
class QueryService {
 public:
  QueryService(LakePaths lake, const Resources& resources, const QueryLimits& limits = {});
  QueryService(const QueryService&) = delete;
  QueryService& operator=(const QueryService&) = delete;
  ~QueryService();

  // This and Answer::Next throw only Error.
  std::unique_ptr<Answer> Start(QueryRequest request);

  const LakePaths& lake() const;
  const QueryLimits& limits() const;
  QueryCounts Counts() const;

 private:
  struct Shared;
  std::unique_ptr<Shared> shared_;
};

}  // namespace tarn
