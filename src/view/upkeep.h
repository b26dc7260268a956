#pragma once

#include <string>
#include <vector>

#include "verify/verify.h"
#include "view/views.h"

// What the commands for tables do about views.
namespace tarn {

// Throws kLake if a view reads `name`.
void RefuseIfNeeded(const Catalog& catalog, const std::string& name);

// After an erase from `table`: makes the views that read it, now or in the past, forget every
// version that may hold an erased row. A view that cannot be refreshed is left empty. It finishes
// what an earlier call began. Throws kBusy while a run holds such a view or a query reads one.
// Returns sentences that say what it did.
std::vector<std::string> EraseFromViews(Lake& lake, const std::string& table);

// Compares a view with a fresh run of its query, which counts as its source, and checks the hash of
// each file. Floats may differ in their last digits, as they do from one run to the next.
VerifyReport VerifyView(Lake& lake, const std::string& name);

}  // namespace tarn
