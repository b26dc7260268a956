#pragma once

#include <string>

#include "base/file.h"
#include "lake/lake.h"

namespace tarn {

// Keeps other runs from changing one table. It ends with the process, however that ends.
class TableLock {
 public:
  // Creates the lake if need be. Throws kBusy if another run holds the table.
  TableLock(Lake& lake, const std::string& table);

  const std::string& path() const { return file_.path(); }

 private:
  File file_;
};

}  // namespace tarn
