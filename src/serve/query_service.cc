#include "serve/query_service.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <thread>
#include <utility>

#include "base/memory_budget.h"
#include "base/memory_ceiling.h"
#include "base/units.h"
#include "serve/memory_store.h"
#include "serve/running_query.h"
#include "serve/turns.h"
#include "sql/query_runner.h"
#include "sql/tokens.h"

namespace tarn {
namespace {

constexpr int64_t kSpillPerMemoryByte = 8;

// DuckDB does not count the values that one function call makes, such as those of repeat(). The
// ceiling is for the whole process, in which jobs have as much as queries.
int64_t CeilingFor(const Resources& resources) {
  return resources.memory_bytes > 0 ? MostOwnBytes((2 * resources.memory_bytes) + kProgramBytes)
                                    : INT64_MAX / 2;
}

class WholeAnswer : public Answer {
 public:
  explicit WholeAnswer(std::string bytes) : bytes_(std::move(bytes)) {}

  std::string_view Next() override {
    return std::exchange(given_, true) ? std::string_view() : bytes_;
  }
  bool done() const override { return given_; }

 private:
  std::string bytes_;
  bool given_ = false;
};

class ComputedAnswer : public Answer {
 public:
  ComputedAnswer(std::shared_ptr<RunningQuery> query, std::function<bool()> abandoned)
      : query_(std::move(query)), abandoned_(std::move(abandoned)) {}
  ~ComputedAnswer() override { query_->Cancel(); }

  std::string_view Next() override {
    done_ = query_->Take(piece_, abandoned_);
    return piece_;
  }
  bool done() const override { return done_; }

 private:
  std::shared_ptr<RunningQuery> query_;
  std::function<bool()> abandoned_;
  std::string piece_;
  bool done_ = false;
};

void CheckSize(const QueryRequest& request, size_t limit) {
  size_t bytes = request.sql.size() - request.own_bytes;
  size_t largest = 0;
  const auto add = [&](const ParameterValue& value) {
    bytes += value.text.size();
    largest = std::max(largest, value.text.size());
  };
  std::ranges::for_each(request.parameters.positional, add);
  for (const auto& [name, value] : request.parameters.named) add(value);
  if (bytes <= limit && largest * request.sql.size() <= limit) return;
  // A value is written out at each place that names it.
  constexpr size_t kMostGrowth = 64;
  const auto places = bytes > limit ? 0
                                    : std::ranges::count(Tokenize(request.sql),
                                                         Token::Kind::kParameter, &Token::kind);
  if (bytes <= limit && largest * places <= limit * kMostGrowth) return;
  throw Error(ErrorKind::kUsage,
              fmt::format("the request is larger than {}", FormatSize(static_cast<int64_t>(limit))))
      .WithHint("send less SQL, or shorter parameters");
}

}  // namespace

struct QueryService::Shared {
  Shared(LakePaths paths, const Resources& whole, const QueryLimits& stated)
      : lake(std::move(paths)), resources(whole), limits(stated) {}

  // One DuckDB serves every query, and so bounds their memory and threads as a whole. Each query
  // has a guest session of its own, which leaves nothing for the next client to find.
  std::unique_ptr<SqlSession> MakeGuest(std::function<bool()> must_stop) {
    struct stat folder = {};
    const bool present = stat(lake.Data().c_str(), &folder) == 0;
    std::unique_lock lock(mutex);
    if (!host || host_folder != folder.st_ino) {
      SqlSettings settings = ExactResults();
      if (resources.memory_bytes > 0) {
        settings.emplace_back("max_temp_directory_size",
                              fmt::format("{}B", resources.memory_bytes * kSpillPerMemoryByte));
      }
      auto fresh = std::make_shared<SqlSession>(resources, settings);
      fresh->Confine(present ? lake.Data() : "");
      host = std::move(fresh);
      host_folder = folder.st_ino;
    }
    const std::shared_ptr<const SqlSession> used = host;
    lock.unlock();
    return std::make_unique<SqlSession>(*used, std::move(must_stop));
  }

  QueryOptions Options(const QueryRequest& request) {
    return {.snapshot = request.snapshot,
            .use_cache = request.use_cache,
            .answers = &answers,
            .safe = true};
  }

  void Compute(RunningQuery& query, const QueryRequest& request) {
    // It is closed after the client has been given the answer.
    std::optional<QueryRunner> runner;
    bool computed = false;
    const bool succeeded = query.Compute([&](const ByteSink& sink) {
      QueryOptions options = Options(request);
      options.make_guest = [&] {
        computed = true;
        ceiling.Hold();
        return MakeGuest([this, &query] {
          ceiling.Adjust();
          return query.MustStop();
        });
      };
      try {
        runner.emplace(lake, std::move(options))
            .Run(request.sql, request.parameters, request.style, sink);
      } catch (const Error& error) {
        // After this DuckDB refuses every statement.
        if (std::string_view(error.what()).starts_with("FATAL Error")) {
          const std::scoped_lock lock(mutex);
          host.reset();
        }
        throw ForClient(error);
      }
    });
    if (computed) ceiling.Release();
    if (!succeeded) ++failures;
    if (succeeded && !computed) ++cache_hits;
  }

  void CountRunning(int change) {
    const std::scoped_lock lock(running_mutex);
    running += change;
    idle.notify_all();
  }

  const LakePaths lake;
  const Resources resources;
  const QueryLimits limits;
  MemoryStore answers{std::min<size_t>(limits.cache_bytes, resources.memory_bytes / 4)};
  Turns turns{limits.at_once};
  MemoryCeiling ceiling{CeilingFor(resources)};
  std::atomic<int64_t> queries = 0;
  std::atomic<int64_t> cache_hits = 0;
  std::atomic<int64_t> failures = 0;

  std::mutex mutex;
  std::shared_ptr<const SqlSession> host;
  ino_t host_folder = 0;  // The one that it is confined to. A lake may be made, or made again.

  std::mutex running_mutex;
  std::condition_variable idle;
  int64_t running = 0;
};

QueryService::QueryService(LakePaths lake, const Resources& resources, const QueryLimits& limits)
    : shared_(std::make_unique<Shared>(std::move(lake), resources, limits)) {}

QueryService::~QueryService() {
  std::unique_lock lock(shared_->running_mutex);
  shared_->idle.wait(lock, [&] { return shared_->running == 0; });
}

std::unique_ptr<Answer> QueryService::Start(QueryRequest request) {
  Shared& shared = *shared_;
  ++shared.queries;
  try {
    CheckSize(request, shared.limits.request_bytes);
    if (auto bytes = QueryRunner(shared.lake, shared.Options(request))
                         .FreshAnswer(request.sql, request.parameters, request.style)) {
      ++shared.cache_hits;
      return std::make_unique<WholeAnswer>(std::move(*bytes));
    }
  } catch (const Error& error) {
    ++shared.failures;
    throw ForClient(error);
  }
  auto query = std::make_shared<RunningQuery>(shared.turns, shared.limits);
  auto answer = std::make_unique<ComputedAnswer>(query, std::exchange(request.abandoned, nullptr));
  shared.CountRunning(1);
  try {
    std::thread([&shared, query, request = std::move(request)] {
      shared.Compute(*query, request);
      shared.CountRunning(-1);
    }).detach();
  } catch (const std::system_error&) {
    shared.CountRunning(-1);
    throw Error(ErrorKind::kBusy, "the server cannot start a thread").WithHint("try again later");
  }
  return answer;
}

const LakePaths& QueryService::lake() const { return shared_->lake; }

const QueryLimits& QueryService::limits() const { return shared_->limits; }

QueryCounts QueryService::Counts() const {
  const std::scoped_lock lock(shared_->running_mutex);
  return {.queries = shared_->queries,
          .cache_hits = shared_->cache_hits,
          .failures = shared_->failures,
          .running = shared_->running,
          .cache_bytes = static_cast<int64_t>(shared_->answers.bytes())};
}

}  // namespace tarn
