#include "connectors/mssql/mssql_target.h"

#include <fmt/format.h>

#include "connectors/mssql/script.h"
#include "connectors/mssql/stage.h"
#include "connectors/mssql/types.h"
#include "connectors/ordered_feed.h"
#include "connectors/target_sql.h"

namespace tarn::mssql {
namespace {

constexpr const char* kCommit = "COMMIT TRANSACTION";

std::optional<TargetTable> TableOf(const std::optional<TableFacts>& facts) {
  return facts ? std::optional(facts->table) : std::nullopt;
}

class MssqlTarget : public LoadTarget {
 public:
  explicit MssqlTarget(const Url& url) : connection_(Settings::Of(url)) {}

  // The stage takes one of the 1,024 columns for itself.
  TargetLimits limits() const override {
    return {.system = "SQL Server",
            .name_length = 128,
            .name_unit = LengthUnit::kUtf16Units,
            .columns = 1023};
  }

  std::optional<TargetTable> Describe(const TableName& name) override {
    if (name.name.starts_with('#')) {
      throw Error(ErrorKind::kUsage, fmt::format("'{}' would vanish when the load ends", name.name))
          .WithHint("name a table that is not temporary");
    }
    facts_ = TableFacts::Of(connection_, name);
    return TableOf(facts_);
  }

  std::string DeclaredTypeFor(const QueryColumn& column, bool in_key) override {
    return mssql::DeclaredTypeFor(column, in_key);
  }

  ValueForm FormFor(const TargetColumn& target, const QueryColumn& source) override {
    return mssql::FormFor(target, source);
  }

  std::vector<std::string> Statements(const LoadPlan& plan) override {
    const Script script = Script::For(plan, facts_);
    std::vector<std::string> all = {CreateStageSql(plan), fmt::format("INSERT BULK {}", kStage)};
    for (const Script::Check& check : script.checks) all.push_back(check.sql);
    all.insert(all.end(), script.transaction.begin(), script.transaction.end());
    all.emplace_back(kCommit);
    return all;
  }

  // A failure leaves its transaction and its stage to the end of the session, which follows.
  LoadOutcome Load(const LoadPlan& plan, RowFeed& rows) override {
    const Script script = Script::For(plan, facts_);
    connection_.Query(CreateStageSql(plan));
    BulkCopy copy(connection_, plan);
    WriteInOrder(
        rows, plan.threads, [&](const LoadBatch& batch) { return StagedRows(plan, batch); },
        [&](StagedRows& staged) { copy.Send(staged); });
    copy.Finish();
    RequireSameColumns(plan, TableOf(TableFacts::Of(connection_, plan.table.name)));
    for (const Script::Check& check : script.checks) {
      for (const Connection::Row& row : connection_.Query(check.sql))
        throw RefusedValue(plan.columns[check.column].target, std::stoll(row[0]), row[1],
                           check.fault);
    }
    for (const std::string& sql : script.transaction) connection_.Query(sql);
    AwaitCommit([&] { connection_.Query(kCommit); });
    return {};
  }

 private:
  Connection connection_;
  std::optional<TableFacts> facts_;  // Of the table last described.
};

}  // namespace

std::unique_ptr<LoadTarget> OpenTarget(const Url& url, const Resources& /*resources*/) {
  return std::make_unique<MssqlTarget>(url);
}

}  // namespace tarn::mssql
