#pragma once

#include <memory>

#include "base/resources.h"
#include "connectors/mysql/snapshot.h"
#include "connectors/source.h"

namespace tarn::mysql {

// The reader has `pool` to itself until it ends.
std::unique_ptr<TableReader> OpenReader(ConnectionPool& pool, const ReadRequest& request,
                                        const Resources& resources);

}  // namespace tarn::mysql
