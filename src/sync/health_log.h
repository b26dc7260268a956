#pragma once

#include <map>
#include <string>

#include "base/error.h"
#include "catalog/catalog_writer.h"
#include "lake/lake.h"

namespace tarn {

// Notes how tables or views fared, for `status`, in one transaction for all.
class HealthLog {
 public:
  enum class Of : uint8_t { kTables, kViews };

  explicit HealthLog(Lake& lake, Of subject = Of::kTables) : lake_(lake), subject_(subject) {}

  void AddSuccess(CatalogWriter::Outcome outcome);
  // It counts only if the lake has such a table or view, and no other run holds it.
  void AddFailure(const std::string& name, const Error& error);
  void Write();

 private:
  Lake& lake_;
  Of subject_;
  std::map<std::string, CatalogWriter::Outcome> outcomes_;
};

}  // namespace tarn
