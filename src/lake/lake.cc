#include "lake/lake.h"

#include <utility>

#include "catalog/catalog_writer.h"

namespace tarn {

Lake::Lake(LakePaths paths, Resources resources, FileSystem& file_system, Progress& progress)
    : paths_(std::move(paths)),
      resources_(resources),
      file_system_(&file_system),
      progress_(&progress) {}

Lake::~Lake() = default;

bool Lake::Exists() const { return catalog_ || PathExists(paths_.Catalog()); }

CatalogWriter& Lake::catalog() {
  if (!catalog_) catalog_ = CatalogWriter::Open(paths_, *file_system_);
  return *catalog_;
}

}  // namespace tarn
