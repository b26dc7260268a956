#pragma once

#include <chrono>

#include "connectors/postgres/load/route.h"

// A REPEATABLE READ transaction that took its snapshot before a twin's streams committed would find
// only some of the rows, or none, once the twin is swapped in. Every snapshot sees frozen rows, but
// only the transaction that made a table can write those.
namespace tarn::postgres {

// Waits until the snapshots that others hold now are gone. Returns false if `patience` ends first.
bool AwaitEarlyReaders(Transaction& transaction, std::chrono::steady_clock::duration patience);

// Makes the twin again in `lead`, with the same rows frozen. REQUIRES: it has no index yet.
void RefillFrozen(Transaction& lead, Transaction& helper, const Route& route);

}  // namespace tarn::postgres
