#pragma once

#include <string>

#include "connectors/postgres/load/script.h"
#include "connectors/postgres/load/transaction.h"

namespace tarn::postgres {

// How a load is to go, by what the table is like now.
struct Route {
  Place place;
  Script script;
  // Other connections may fill the twin, which is then committed before the swap.
  bool may_share = false;

  bool swaps() const { return !script.swap.empty(); }
};

// Throws kData for a table that the plan may not replace. REQUIRES: the name has its schema.
Route ChooseRoute(Transaction& transaction, const LoadPlan& plan, const TableName& name);

// Whether no row has been written to the table since it was made or truncated.
bool IsBlank(Transaction& transaction, const std::string& table);

// Waits until no other load is filling a twin of the table. With `alone`, until none is writing it
// at all. Others then wait likewise, until the transaction ends.
void AwaitTurn(Transaction& transaction, const TableName& name, bool alone);

// Drops the twins that this role owns and that no load is filling any more.
// REQUIRES: the transaction fills none.
void DropAbandonedTwins(Transaction& transaction);

}  // namespace tarn::postgres
