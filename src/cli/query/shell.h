#pragma once

#include "cli/invocation.h"
#include "sql/query_runner.h"

namespace tarn {

// Reads statements from the terminal and answers them, until the user leaves. A failure or Ctrl-C
// ends only the statement. `options` are those of `tarn query`.
void RunShell(QueryRunner& runner, const Invocation& invocation, Options options);

}  // namespace tarn
