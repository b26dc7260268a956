#pragma once

#include <memory>
#include <vector>

#include "catalog/catalog.h"

namespace tarn {

// What Catalog::Files gives. The process remembers, up to a bound, the version of each table that
// was asked for last, so that a server does not list it for each query. Any thread may call it.
std::shared_ptr<const std::vector<DataFile>> RememberedFiles(const Catalog& catalog,
                                                             const TableVersion& table);

}  // namespace tarn
