#pragma once

#include <optional>

#include "connectors/postgres/load/column_types.h"
#include "connectors/postgres/load/transaction.h"
#include "connectors/target.h"

namespace tarn::postgres {

// As LoadTarget::Describe. Without a schema the name is looked up on the search path. It teaches
// `types` those of the columns.
std::optional<TargetTable> DescribeTable(Transaction& transaction, const TableName& name,
                                         ColumnTypes& types);

// Where a table of that name would be made.
TableName WithSchema(Transaction& transaction, const TableName& name);

}  // namespace tarn::postgres
