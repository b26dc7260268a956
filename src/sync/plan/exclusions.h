#pragma once

#include "lake/lake.h"
#include "sync/plan/blueprint.h"
#include "sync/source_pool.h"

namespace tarn {

// Keeps an excluded column from coming in under a new name. Throws kData if the table gains a
// column while one that it excludes is in the source of no table that excludes it: one --exclude
// may serve many tables, most of which never had that column.
void CheckExclusions(Lake& lake, SourcePool& pool, Blueprint& blueprint);

}  // namespace tarn
