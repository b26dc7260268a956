#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "connectors/postgres/load/row_encoder.h"
#include "connectors/postgres/load/transaction.h"

namespace tarn::postgres {

struct Extremes {
  int64_t least = INT64_MAX;
  int64_t most = INT64_MIN;
};
// Of each column of whole numbers that has a default, by its name.
using LoadedExtremes = std::map<std::string, Extremes>;

// Runs `statement`, a COPY FROM STDIN, in each of `streams`, and shares all of `rows` among them.
// One stream gets them in the query's order. After a throw the transactions are of no more use.
LoadedExtremes CopyRows(std::span<Transaction* const> streams, const std::string& statement,
                        const LoadPlan& plan, const RowEncoder& encoder, RowFeed& rows);

// Feeds what a COPY TO STDOUT gives to a COPY FROM STDIN, both in the text format.
void PassRows(Transaction& from, const std::string& copy_out, Transaction& to,
              const std::string& copy_in);

// Moves each sequence that numbers a column of `table` past the loaded values, and never back.
void AdvanceSequences(Transaction& transaction, const std::string& table,
                      const LoadedExtremes& loaded);

}  // namespace tarn::postgres
