#pragma once

#include <span>
#include <string_view>

#include "connectors/change_log.h"
#include "connectors/postgres/postgres_reader.h"
#include "connectors/postgres/replication/table_setup.h"

namespace tarn::postgres {

// Sets the keys and slices of `changes`, unless the reader leaves out a column of the key. `keys`
// are as ChangedKeys gives them.
void PlanKeyedRows(RelationReader& reader, std::span<const TableSetup::KeyColumn> columns,
                   std::span<const std::string_view> keys, LogChanges& changes);

}  // namespace tarn::postgres
