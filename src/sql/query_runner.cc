#include "sql/query_runner.h"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <utility>

#include "base/error.h"
#include "base/heap.h"
#include "base/text.h"
#include "sql/icu_warm_up.h"
#include "sql/known_functions.h"
#include "sql/pipe_input.h"
#include "sql/query_errors.h"
#include "sql/tokens.h"
#include "sql/write_guard.h"

namespace tarn {
namespace {

std::string CacheRequest(const std::string& sql, const ResultStyle& style,
                         const QueryOptions& options) {
  return fmt::format("{} {} {} {} {} {} {} {} {} {}", static_cast<int>(style.format),
                     QuoteText(style.encoder ? style.encoder->Name() : ""), style.terminal_width,
                     style.header, QuoteText(style.separator), QuoteText(style.null_text),
                     style.for_spreadsheet, options.safe, options.snapshot.value_or(-1), sql);
}

Error Unsafe(std::string_view what) {
  return Error(ErrorKind::kQuery, fmt::format("--safe does not allow {}", what))
      .WithHint("it allows one SELECT over the lake's tables");
}

// Empty unless `sql` is the EXPLAIN of a query.
std::string ExplainedQuery(const std::string& sql) {
  const std::vector<Token> tokens = Tokenize(sql);
  if (tokens.size() < 3 || !tokens[0].Is("explain")) return "";
  const std::string rest(tokens[tokens[1].Is("analyze") ? 2 : 1].text.data());
  return IsQuery(rest) && !rest.starts_with('(') ? rest : "";
}

void AttachDatabase(SqlSession& session, const QueryOptions& options) {
  if (!options.read_only_database) RefuseWriteInLake(options.database);
  const std::string file = FileName(options.database);
  std::string name = file.substr(0, file.find('.', 1));
  if (name == "memory" || name == "main" || name == "temp" || name == "system") name += "_db";
  session.Execute(fmt::format("ATTACH {} AS {} (TYPE duckdb{}); SET search_path = {}",
                              QuoteText(options.database), QuoteName(name),
                              options.read_only_database ? ", READ_ONLY" : "",
                              QuoteText(QuoteName(name) + ".main,memory.main")));
}

}  // namespace

QueryRunner::QueryRunner(LakePaths lake, QueryOptions options)
    : lake_(std::move(lake)),
      options_(std::move(options)),
      views_(options_.borrowed.sources()),
      pristine_(options_.database.empty() && options_.borrowed.sources().empty()) {}

QueryRunner::~QueryRunner() {
  if (session_ && pristine_ && !options_.make_guest) session_->SkipClosing();
}

std::optional<CachedAnswer> QueryRunner::PlaceInCache(const std::vector<BoundStatement>& statements,
                                                      const ResultStyle& style) const {
  if (!options_.use_cache || !pristine_ || statements.size() != 1) return std::nullopt;
  return CachedAnswer(*options_.answers, lake_, CacheRequest(statements[0].Sql(), style, options_));
}

std::optional<std::string> QueryRunner::FreshAnswer(const std::string& script,
                                                    const Parameters& parameters,
                                                    const ResultStyle& style) const {
  const auto cached = PlaceInCache(BoundStatement::Split(script, parameters), style);
  return cached && cached->IsFresh() ? std::optional(std::string(cached->answer())) : std::nullopt;
}

void QueryRunner::Run(const std::string& script, const Parameters& parameters,
                      const ResultStyle& style, const ByteSink& sink) {
  std::vector<BoundStatement> statements = BoundStatement::Split(script, parameters);
  if (options_.safe && statements.size() > 1) throw Unsafe("more than one statement");
  const auto gives_rows = [](const BoundStatement& statement) { return IsQuery(statement.Sql()); };
  if (style.format >= Format::kParquet && std::ranges::count_if(statements, gives_rows) > 1) {
    throw Error(ErrorKind::kUsage, "Parquet and Arrow hold one result, and the SQL has several")
        .WithHint("run each query on its own");
  }
  std::optional<CachedAnswer> cached = PlaceInCache(statements, style);
  if (cached && cached->IsFresh()) return sink(cached->answer());
  // Both are taken anew, since a shell may outlive a lake, and must not hold back expiry.
  catalog_ = Catalog::OpenIfPresent(lake_);
  std::optional<SnapshotPin> pin;
  int64_t erase_count = 0;
  if (catalog_) {
    erase_count = catalog_->EraseCount();
    options_.answers->PurgeErased(*catalog_);
    pin = catalog_->Pin(options_.snapshot);
    snapshot_ = pin->snapshot;
    if (cached && cached->Revalidate(*catalog_, snapshot_)) return sink(cached->answer());
    views_.Use(*catalog_, snapshot_);
  }

  Start();
  std::optional<std::vector<TableVersion>> inputs;
  std::string answer;
  const ByteSink keep = [&](std::string_view bytes) {
    if (answer.size() + bytes.size() > CachedAnswer::kLargestAnswer) cached.reset();
    if (cached && inputs) answer += bytes;
    sink(bytes);
  };
  bool wrote = false;
  for (BoundStatement& statement : statements) {
    try {
      views_.ReleaseClock(*session_);
      inputs = Admit(statement.Sql());
      wrote = Execute(statement, style, keep) || wrote;
    } catch (const Error& error) {
      ThrowAdvised(error);
    }
  }
  if (!wrote && style.format >= Format::kParquet) {
    throw Error(ErrorKind::kQuery, "the SQL gave no result to write").WithHint("end it in a query");
  }
  if (!wrote && style.format == Format::kJson) sink("[]\n");
  if (cached && inputs) cached->Store(*catalog_, erase_count, *inputs, answer);
}

void QueryRunner::Lend(const std::string& script,
                       const std::function<void(const LentQuery&)>& use) {
  std::vector<std::string> statements = SplitStatements(script);
  const std::string query = std::move(statements.back());
  statements.pop_back();
  if (!statements.empty()) Run(Join(statements, "\n;"), {}, {}, [](std::string_view) {});
  catalog_ = Catalog::OpenIfPresent(lake_);
  const auto pin = catalog_ ? std::optional(catalog_->Pin(options_.snapshot)) : std::nullopt;
  if (pin) views_.Use(*catalog_, snapshot_ = pin->snapshot);
  Start();
  try {
    views_.ReleaseClock(*session_);
    const LentQuery lent = {
        .session = *session_, .sql = query, .catalog = catalog_.get(), .inputs = Admit(query)};
    // The borrower's process may live on, so the session is to be closed.
    pristine_ = false;
    SpoolPipes(query);
    if (!options_.safe && script.find("s3://") != std::string::npos)
      s3_.GrantIfMissed(*session_, session_->PlanningError(query));
    use(lent);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kQuery) throw;
    ThrowAdvised(error);
  }
}

void QueryRunner::ThrowAdvised(const Error& error) const {
  const bool only_lake = options_.database.empty() && options_.borrowed.sources().empty();
  if (const auto table = MissingTable(error.what()); table && only_lake) RefuseUnknownTable(*table);
  throw WithAdvice(error, lake_);
}

void QueryRunner::Start() {
  if (!session_ && options_.make_guest) session_ = options_.make_guest();
  if (!session_) {
    PrepareHeapForBurst();
    std::future<void> meanwhile = std::async(std::launch::async, WarmUpIcu);
    SqlSettings settings = ExactResults();
    if (!options_.safe) S3Access::AddSettings(settings);
    auto session = std::make_unique<SqlSession>(options_.resources, settings);
    meanwhile.get();
    if (!options_.database.empty()) AttachDatabase(*session, options_);
    options_.borrowed.Prepare(*session);
    if (options_.safe) session->Confine(catalog_ ? lake_.Data() : "");
    session_ = std::move(session);
  }
  session_->SetTimeLimit(options_.timeout);
  s3_.Renew(*session_);
}

std::optional<std::vector<TableVersion>> QueryRunner::Admit(const std::string& sql) {
  // A plan is to show the files that its query would read.
  if (const std::string query = ExplainedQuery(sql); !query.empty() && !options_.safe) {
    Admit(query);
    return std::nullopt;
  }
  const bool is_query = IsQuery(sql);
  const std::optional<QueryShape> shape = is_query && pristine_ && (catalog_ || options_.safe)
                                              ? views_.ReadShape(*session_, sql)
                                              : std::nullopt;
  if (options_.safe) CheckSafe(sql, shape);
  const auto in_lake = [&](const TableUse& use) { return views_.Resolve(use).has_value(); };
  if (catalog_ && shape) {
    // This also refuses a table whose version has expired.
    const bool all_in_lake =
        std::ranges::count_if(shape->tables, in_lake) == std::ssize(shape->tables);
    if (all_in_lake && shape->outside_input.empty()) {
      Use(shape->selects == 1 ? JoinFilters::kOn : JoinFilters::kOff);
      std::vector<TableVersion> tables = views_.BindPruned(*session_, *shape);
      const bool repeats =
          !shape->samples && std::ranges::all_of(shape->functions, IsDeterministic);
      return repeats ? std::optional(std::move(tables)) : std::nullopt;
    }
  }
  Use(JoinFilters::kOff);
  if (catalog_) views_.BindMentioned(*session_, sql);
  RefuseWritesInLake(*session_, sql, lake_);
  if (!is_query) pristine_ = false;
  return std::nullopt;
}

void QueryRunner::Use(JoinFilters filters) {
  // The setting would reach the other guests too.
  if (filters == join_filters_ || options_.make_guest) return;
  session_->Execute(fmt::format("SET {} = '{}'", kDisabledOptimizers, FaultyOptimizers(filters)));
  join_filters_ = filters;
}

void QueryRunner::CheckSafe(const std::string& sql, const std::optional<QueryShape>& shape) {
  if (!shape) {
    CheckSyntax(*session_, sql);
    throw Unsafe("this statement");
  }
  if (!shape->outside_input.empty()) throw Unsafe(shape->outside_input);
  for (const std::string& function : shape->functions) {
    if (ReachesIntoSession(function)) throw Unsafe(function + "()");
  }
  for (const TableUse& use : shape->tables) {
    if (catalog_ && views_.Resolve(use)) continue;
    const std::string name = Join(use.name, ".");
    try {
      RefuseUnknownTable(name);
    } catch (Error& error) {
      error.AddContext("--safe reads only the lake's tables");
      throw;
    }
    throw Unsafe(fmt::format("the table '{}'", name));
  }
}

// DuckDB knows only the tables that were bound, so its own suggestions would mislead.
void QueryRunner::RefuseUnknownTable(const std::string& name) const {
  if (!catalog_) {
    throw Error(ErrorKind::kQuery,
                fmt::format("there is no table '{}', and no lake at '{}'", name, lake_.root()))
        .WithHint("name a lake with --lake, or make one with `tarn sync app.db`");
  }
  catalog_->Table(name, snapshot_);
}

bool QueryRunner::Execute(BoundStatement& statement, const ResultStyle& style,
                          const ByteSink& sink) {
  if (!options_.safe) SpoolPipes(statement.Sql());
  // Nothing has run or been written when DuckDB cannot plan a statement.
  for (bool was_refused = false;;) {
    if (statement.HasFraction()) statement.ChooseTypes(*session_);
    try {
      return WriteRows(*session_, statement.Sql(), style, sink);
    } catch (const Error& error) {
      if (!options_.safe && s3_.GrantIfMissed(*session_, error.what())) continue;
      if (const std::optional<std::string> table = MissingTable(error.what())) {
        if (options_.borrowed.Provide(*session_, statement.Sql(), *table)) continue;
        // A view in a DuckDB file may read a table that the statement does not name.
        if (catalog_ && !pristine_ && views_.BindMentioned(*session_, QuoteName(*table))) continue;
        throw;
      }
      if (!std::string_view(error.what()).starts_with("Binder Error") ||
          std::exchange(was_refused, true) || !statement.ChooseTypes(*session_)) {
        throw;
      }
    }
  }
}

}  // namespace tarn
