#pragma once

#include <memory>

#include "base/file_system.h"
#include "base/progress.h"
#include "base/resources.h"
#include "catalog/lake_paths.h"

namespace tarn {

class CatalogWriter;

// A lake that one run may change, and the means that the run has. Nothing is created on disk
// until it is needed. Not thread-safe.
class Lake {
 public:
  // `file_system` and `progress` must outlive it.
  Lake(LakePaths paths, Resources resources, FileSystem& file_system, Progress& progress);
  Lake(const Lake&) = delete;
  Lake& operator=(const Lake&) = delete;
  ~Lake();

  bool Exists() const;
  // Creates the lake if need be.
  CatalogWriter& catalog();

  const LakePaths& paths() const { return paths_; }
  const Resources& resources() const { return resources_; }
  FileSystem& file_system() const { return *file_system_; }
  Progress& progress() const { return *progress_; }

 private:
  LakePaths paths_;
  Resources resources_;
  FileSystem* file_system_;
  Progress* progress_;
  std::unique_ptr<CatalogWriter> catalog_;
};

}  // namespace tarn
