#pragma once

#include <memory>
#include <string>
#include <vector>

#include "connectors/postgres/load/route.h"
#include "connectors/postgres/load/row_encoder.h"

namespace tarn::postgres {

// Carries a route out and commits it, in `lead` and perhaps with more connections to `url`. If it
// throws, `lead` must be closed, and a twin may be left.
// REQUIRES: `lead` has its turn, alone if the route swaps.
LoadOutcome RunRoute(const Url& url, Transaction& lead, const Route& route, const LoadPlan& plan,
                     const RowEncoder& encoder, RowFeed& rows);

// What RunRoute would run, given all the connections that it asks for.
Statements RouteStatements(const Route& route, const LoadPlan& plan, const RowEncoder& encoder);

}  // namespace tarn::postgres
