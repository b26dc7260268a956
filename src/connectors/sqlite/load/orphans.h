#pragma once

#include <string>
#include <vector>

#include "base/sqlite.h"
#include "connectors/target.h"

namespace tarn::sqlite {

// Checks foreign keys once the rows are in, since enforcing them meanwhile would cascade. SQLite
// enforces them only on request, so a database may have orphans already; those are let be.
class OrphanCheck {
 public:
  // Call it in the load's transaction, before any change.
  OrphanCheck(const SqliteConnection& database, const LoadPlan& plan);

  // Throws kData, naming the constraint, if the load made an orphan.
  void Verify() const;

 private:
  const SqliteConnection& database_;
  std::vector<std::string> tables_;
};

}  // namespace tarn::sqlite
