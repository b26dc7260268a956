#pragma once

#include <string>

#include "cli/invocation.h"
#include "sql/query_runner.h"

namespace tarn {

// Writes the answer of `script`, and again each time that a commit changes it, until interrupted.
// Only a failure of the first run ends it.
void Watch(QueryRunner& runner, const Invocation& invocation, const std::string& script,
           const Parameters& parameters);

}  // namespace tarn
