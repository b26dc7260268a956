#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "catalog/lake_paths.h"

namespace tarn {

// A delivery is a block of tarn.toml that takes a lake's rows elsewhere: a load or a push. These
// are the words that go with each kind.
struct DeliveryKind {
  std::string_view noun;
  std::string_view plural;
  std::string_view done;
};
inline constexpr DeliveryKind kLoads = {.noun = "load", .plural = "loads", .done = "loaded"};
inline constexpr DeliveryKind kPushes = {.noun = "push", .plural = "pushes", .done = "pushed"};

// How the runs of one delivery have gone. It is a small file beside the catalog, as a load needs
// none of that. Names ignore case.
struct DeliveryRecord {
  // Of the last run that delivered.
  std::string input;  // Empty if the next run must deliver again.
  std::string to;     // Without a password.
  std::string table;
  std::vector<std::string> lake_tables;
  int64_t rows = 0;
  std::optional<int64_t> delivered_at;

  // The input of a later append, which may or may not have been committed.
  std::string input_in_doubt;

  std::optional<int64_t> checked_at;  // When a run last delivered, or found nothing new.
  std::optional<int64_t> failed_at;   // Set while the latest run is one that failed.
  std::string error;

  // Empty if there is none.
  static DeliveryRecord Read(const LakePaths& lake, std::string_view name, DeliveryKind kind);
  // Replaces it in one step, durably. REQUIRES: the caller holds the lock.
  void Write(const LakePaths& lake, std::string_view name, DeliveryKind kind) const;
  // Throws kBusy if another run has it.
  static File Lock(const LakePaths& lake, std::string_view name, DeliveryKind kind);
};

}  // namespace tarn
