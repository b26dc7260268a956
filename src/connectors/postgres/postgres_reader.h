#pragma once

#include <memory>

#include "connectors/postgres/relation.h"
#include "connectors/source.h"

namespace tarn::postgres {

// Reads a relation that is open in `snapshot`, and ends that reading when it is destroyed.
std::unique_ptr<TableReader> MakeReader(Snapshot& snapshot, Relation relation,
                                        const ReadRequest& request, int threads);

}  // namespace tarn::postgres
