#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "catalog/view_record.h"
#include "lake/lake.h"
#include "sql/session.h"

namespace tarn {

enum class ViewOutcome : uint8_t { kCreated, kRedefined, kRefreshed, kUnchanged, kFailed };

// What a command did to one view.
struct ViewReport {
  std::string name;
  ViewOutcome outcome = ViewOutcome::kUnchanged;
  std::optional<Error> error;           // With kFailed.
  std::optional<TableVersion> version;  // Afterwards.
  std::string method;                   // The one that this refresh took, if it computed anything.
  std::string why_full;                 // If that is "full", and the view's own is not.
  double seconds = 0;
};

using ViewReporter = std::function<void(const ViewReport&)>;

struct RefreshOptions {
  bool full = false;
  // Else a view whose answer may change at any time is refreshed only when an input has.
  bool drifting = true;
  std::chrono::seconds patience{0};  // How long to wait for another run that holds a view.
};

// Defines a lake's views and keeps the materialized ones equal to their queries. Each change is a
// commit of its own, all or nothing. It keeps one DuckDB session for all of them. Not thread-safe.
class Views {
 public:
  // `lake` must outlive it.
  explicit Views(Lake& lake) : lake_(lake) {}

  // Makes or replaces a view, or refreshes one that is defined so already. Relative paths in the
  // SQL start at `folder`. Throws, and changes nothing, if the query fails, if it would read the
  // view itself, or if a table has the name.
  ViewReport Define(const std::string& name, ViewDefinition definition, const std::string& folder);

  // Refreshes those of `views` that are materialized, in the order given, and reports each. One
  // that fails keeps its rows, records its error and does not stop the others. Throws kInterrupted.
  void Refresh(std::span<const TableVersion> views, const RefreshOptions& options,
               const ViewReporter& report);

  // The same for a run that calls it again and again. It reports only changes, and failures that
  // are new. A view rests after a refresh that was slow, unless this is the `last` call.
  void KeepUp(std::span<const TableVersion> views, bool last, const ViewReporter& report);

  // The views that read any of `names`, by way of others too, each after those that it reads.
  // Without names, all views.
  std::vector<TableVersion> Reading(std::optional<std::span<const std::string>> names);

  // Starts DuckDB on another thread, for a caller that has other work to do first.
  void Prepare();

 private:
  struct Pace {
    std::chrono::steady_clock::time_point due;
    std::chrono::steady_clock::time_point drift_due;
    std::string error;
  };

  SqlSession& session();
  ViewReport RefreshOne(const TableVersion& view, const RefreshOptions& options);

  Lake& lake_;
  std::future<std::unique_ptr<SqlSession>> starting_;
  std::unique_ptr<SqlSession> session_;
  std::map<std::string, Pace> paces_;
};

}  // namespace tarn
