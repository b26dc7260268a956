#pragma once

#include "cli/invocation.h"

// The commands that read nothing but the catalog.
namespace tarn {

int RunStatus(const Invocation& invocation);
int RunLog(const Invocation& invocation);

}  // namespace tarn
