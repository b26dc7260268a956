#include "connectors/postgres/load/early_readers.h"

#include <fmt/format.h>

#include "connectors/postgres/await.h"
#include "connectors/postgres/load/copy_rows.h"

namespace tarn::postgres {
namespace {

// Any role is shown these columns. A vacuum has no user, and tarn's own readers notice a swap.
constexpr std::string_view kSnapshotsSql = R"(
SELECT pg_stat_clear_snapshot();
SELECT array_agg(snapshot) FROM (
  SELECT virtualxid || ' ' || backend_xmin AS snapshot
  FROM pg_catalog.pg_stat_activity JOIN pg_catalog.pg_locks USING (pid)
  WHERE datname = current_database() AND pid <> pg_backend_pid() AND usesysid IS NOT NULL
    AND application_name <> 'tarn' AND virtualxid = virtualtransaction) held
WHERE {})";

}  // namespace

bool AwaitEarlyReaders(Transaction& transaction, std::chrono::steady_clock::duration patience) {
  std::string among = "snapshot IS NOT NULL";
  return Await(patience, [&] {
    const Result held = transaction.Query(fmt::format(kSnapshotsSql, among));
    among = fmt::format("snapshot = ANY ({})", Literal(held.Text(0, 0)));
    return held.IsNull(0, 0);
  });
}

void RefillFrozen(Transaction& lead, Transaction& helper, const Route& route) {
  const Place& place = route.place;
  // It stays a name that the next load would sweep up.
  std::string spare = place.twin;
  spare.back() = spare.back() == '0' ? '1' : '0';
  helper.Query(fmt::format("ALTER TABLE {} RENAME TO {}", place.Twin(), spare));
  helper.CommitAndGoOn();
  lead.Run(route.script.prepare);
  // Some types have no binary form.
  PassRows(helper, fmt::format("COPY {}.{} TO STDOUT", place.schema, spare), lead,
           fmt::format("COPY {} FROM STDIN (FREEZE)", place.Twin()));
  helper.Query(fmt::format("DROP TABLE {}.{}", place.schema, spare));
  helper.CommitAndGoOn();
}

}  // namespace tarn::postgres
