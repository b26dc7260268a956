#include <fmt/format.h>

#include "base/units.h"
#include "cli/query/commands.h"
#include "cli/query/result_output.h"
#include "cli/snapshot_argument.h"
#include "sql/answer_store.h"
#include "sql/table_changes.h"

namespace tarn {

int RunChanges(const Invocation& invocation) {
  const Options& options = invocation.options;
  const auto catalog = Catalog::Open(invocation.lake);
  UserAnswerStore().PurgeErased(*catalog);
  const std::optional<std::string> at = options.Value("at");
  const SnapshotPin since = catalog->Pin(ResolveSnapshot(*catalog, options.Value("since").value()));
  const SnapshotPin until = at ? catalog->Pin(ResolveSnapshot(*catalog, *at)) : catalog->Pin();
  if (since.snapshot > until.snapshot) {
    throw Error(ErrorKind::kUsage, fmt::format("--since names snapshot {}, which comes after {}",
                                               since.snapshot, until.snapshot))
        .WithHint("swap --since and --at");
  }
  ResultOutput output(options);
  SqlSession session(invocation.resources, ExactResults());
  if (const auto timeout = options.Value("timeout")) session.SetTimeLimit(ParseDuration(*timeout));
  const std::string sql =
      ChangesSql(session, *catalog, invocation.arguments[0], since.snapshot, until.snapshot);
  WriteRows(session, sql, output.style(), output.sink());
  output.Finish();
  return kExitDone;
}

}  // namespace tarn
