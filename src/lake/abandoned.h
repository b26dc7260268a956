#pragma once

#include "lake/lake.h"

namespace tarn {

// Frees the space of tables that no writer will come to: those dropped, and those whose first sync
// was given up, over a week ago. One that is busy or in disorder is left for another time.
void FreeAbandonedTables(Lake& lake);

}  // namespace tarn
