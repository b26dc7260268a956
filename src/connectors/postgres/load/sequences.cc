#include <fmt/format.h>

#include <algorithm>

#include "connectors/postgres/load/copy_rows.h"

namespace tarn::postgres {
namespace {

// That of an identity, or the one whose next value is the default.
constexpr std::string_view kSequencesSql = R"(
SELECT attname, seqrelid::regclass, seqincrement, seqmin, seqmax
FROM pg_catalog.pg_attribute a
LEFT JOIN pg_catalog.pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
JOIN pg_catalog.pg_sequence ON seqrelid IN (
  SELECT objid FROM pg_catalog.pg_depend WHERE deptype = 'i' AND classid = refclassid
    AND (refclassid, refobjid, refobjsubid) = ('pg_catalog.pg_class'::regclass, attrelid, attnum)
  UNION ALL
  SELECT refobjid FROM pg_catalog.pg_depend
  WHERE (classid, objid) = ('pg_catalog.pg_attrdef'::regclass, pg_attrdef.oid)
    AND pg_get_expr(adbin, adrelid) LIKE 'nextval(%::regclass)')
WHERE attrelid = {}::regclass AND attnum > 0)";

}  // namespace

void AdvanceSequences(Transaction& transaction, const std::string& table,
                      const LoadedExtremes& loaded) {
  if (loaded.empty()) return;
  const Result sequences = transaction.Query(fmt::format(kSequencesSql, Literal(table)));
  for (int row = 0; row < sequences.rows(); ++row) {
    const auto found = loaded.find(sequences.Text(row, 0));
    if (found == loaded.end() || found->second.least > found->second.most) continue;
    const std::string name = sequences.Text(row, 1);
    const bool rises = sequences.Number(row, 2) > 0;
    const int64_t last = rises ? std::min(found->second.most, sequences.Number(row, 4))
                               : std::max(found->second.least, sequences.Number(row, 3));
    transaction.Query(
        fmt::format("SELECT setval({0}, {1}) FROM {2} "
                    "WHERE last_value {3} {1} OR (last_value = {1} AND NOT is_called)",
                    Literal(name), last, name, rises ? '<' : '>'));
  }
}

}  // namespace tarn::postgres
