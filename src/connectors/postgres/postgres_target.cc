#include "connectors/postgres/postgres_target.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/daemon.h"
#include "connectors/postgres/load/describe.h"
#include "connectors/postgres/load/load_run.h"
#include "connectors/target_sql.h"

namespace tarn::postgres {
namespace {

class PostgresTarget : public LoadTarget {
 public:
  explicit PostgresTarget(Url url) : url_(std::move(url)), lead_(std::in_place, url_) {}

  TargetLimits limits() const override {
    return {.system = "PostgreSQL",
            .name_length = 63,
            .name_unit = LengthUnit::kBytes,
            .columns = 1600};
  }

  std::optional<TargetTable> Describe(const TableName& name) override {
    return DescribeTable(*lead_, name, types_);
  }

  std::string DeclaredTypeFor(const QueryColumn& column, bool /*in_key*/) override {
    return NewColumnType(column);
  }

  ValueForm FormFor(const TargetColumn& target, const QueryColumn& source) override {
    return types_.CarriageFor(*lead_, target, source).form;
  }

  std::vector<std::string> Statements(const LoadPlan& plan) override {
    const Route route = ChooseRoute(*lead_, plan, WithSchema(*lead_, plan.table.name));
    return RouteStatements(route, plan, EncoderFor(plan));
  }

  LoadOutcome Load(const LoadPlan& plan, RowFeed& rows) override {
    const TableName name = WithSchema(*lead_, plan.table.name);
    const RowEncoder encoder = EncoderFor(plan);
    const Route route = TakeTurn(plan, name);
    try {
      return RunRoute(url_, *lead_, route, plan, encoder, rows);
    } catch (...) {
      lead_.reset();
      if (route.may_share) RemoveTwin(name);
      throw;
    }
  }

 private:
  RowEncoder EncoderFor(const LoadPlan& plan) {
    std::vector<Carriage> carriages;
    for (const LoadedColumn& column : plan.columns) {
      carriages.push_back(types_.CarriageFor(*lead_, column.target, column.source));
    }
    return {plan, std::move(carriages)};
  }

  // Appends that write the table itself run side by side. Two upserts could add the same key.
  Route TakeTurn(const LoadPlan& plan, const TableName& name) {
    for (bool alone = plan.mode != LoadMode::kAppend || plan.missing();; alone = true) {
      AwaitTurn(*lead_, name, alone);
      DropAbandonedTwins(*lead_);
      lead_->CommitAndGoOn();
      AwaitTurn(*lead_, name, alone);
      Route route = ChooseRoute(*lead_, plan, name);
      if (route.swaps() && !alone) {
        lead_->CommitAndGoOn();
        continue;
      }
      if (!plan.missing() && !route.swaps() && route.script.lock_first.empty()) {
        lead_->Query(fmt::format("LOCK TABLE {} IN ROW EXCLUSIVE MODE", route.place.Table()));
      }
      RequireSameColumns(plan, DescribeTable(*lead_, name, types_));
      return route;
    }
  }

  void RemoveTwin(const TableName& name) const {
    const InterruptShield shield;
    try {
      Transaction cleaner(url_, std::chrono::steady_clock::now() + std::chrono::seconds(10));
      cleaner.Query("SET LOCAL lock_timeout = '10s'");
      AwaitTurn(cleaner, name, false);
      DropAbandonedTwins(cleaner);
      cleaner.Commit();
    } catch (const Error&) {
      // The next load removes it, and the first failure is the one to report.
    }
  }

  Url url_;
  std::optional<Transaction> lead_;
  ColumnTypes types_;
};

}  // namespace

std::unique_ptr<LoadTarget> OpenTarget(const Url& url, const Resources& /*resources*/) {
  return std::make_unique<PostgresTarget>(url);
}

}  // namespace tarn::postgres
