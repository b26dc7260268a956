#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog.h"

namespace tarn {

// What a user states of a view.
struct ViewDefinition {
  std::string sql;
  bool materialized = false;
  // Unset for those of its inputs' partition keys that it outputs.
  std::optional<std::vector<std::string>> partition_by;

  bool operator==(const ViewDefinition& other) const = default;
};

// A table or view as a refresh read it.
struct SeenInput {
  std::string name;
  int64_t snapshot = 0;  // That of its version.
  int64_t end_id = 0;    // Its rows' ids were all below this.
  std::string digest;    // Of those ids.
};

// How the answer of a query can change while its tables do not.
enum class Drift : uint8_t { kNone, kDaily, kAlways };

// TableVersion::view. A plain view has only the first two.
struct ViewRecord {
  ViewDefinition definition;
  std::vector<std::string> inputs;  // The tables and views that its query names.

  std::string method;  // The cheapest that suits it: "delta", "partition", "group" or "full".
  std::string reason;  // The clause that forces a full refresh, always or when a table changes.
  Drift drift = Drift::kNone;
  std::string plan;             // JSON, which view/ reads.
  std::vector<SeenInput> seen;  // Its inputs, and those of plain views among them.
  int64_t clock = 0;            // The time that its query saw.
  std::string state;            // A digest of the working files that go with this version.

  // REQUIRES: `view` is one.
  static ViewRecord Of(const TableVersion& view);
  std::string ToJson() const;
  // "by delta", or "in full, because of LIMIT".
  std::string MethodText() const;
};

// The views that read `name`, by way of others too, each after those that it reads. Without a
// name, all views.
std::vector<TableVersion> DependentViews(const Catalog& catalog, int64_t snapshot,
                                         std::optional<std::string_view> name);

// How far a materialized view is behind its query.
struct ViewLag {
  std::vector<std::string> behind;  // The inputs that have moved on, and "current_date".
  int64_t since = 0;                // When the first of them did.
};
ViewLag LagOf(const Catalog& catalog, int64_t snapshot, const TableVersion& view);

}  // namespace tarn
