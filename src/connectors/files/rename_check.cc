#include "connectors/files/rename_check.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "connectors/column_choice.h"

namespace tarn::files {

RenameCheck::RenameCheck(const ReadRequest& request, std::vector<std::string> expected)
    : request_(request), most_excluded_(std::move(expected)) {
  for (const std::string& name : request.decided) decided_.insert(Lowercase(name));
}

void RenameCheck::Add(const std::string& file, std::span<const SourceColumn> heading) {
  if (decided_.empty() || request_.exclude.empty() || !request_.columns.empty()) return;
  std::vector<std::string> excluded = request_.exclude;
  std::erase_if(excluded, [&](auto& name) { return FindColumn(heading, name) == nullptr; });
  if (excluded.size() > most_excluded_.size()) most_excluded_ = excluded;
  if (!newcomer_ || excluded.size() < newcomer_->excluded.size()) {
    const auto added = std::ranges::find_if(heading, [&](const SourceColumn& column) {
      return !decided_.contains(Lowercase(column.name)) && IsPicked(column.name, request_) &&
             !ChosenTarget(column.name, request_);
    });
    if (added != heading.end()) newcomer_ = {file, added->name, std::move(excluded)};
  }
  if (!newcomer_ || newcomer_->excluded.size() == most_excluded_.size()) return;
  const std::string& gone = *std::ranges::find_if(
      most_excluded_, [&](auto& name) { return !ListsName(newcomer_->excluded, name); });
  throw MayBeRenamed(newcomer_->column, gone, "'" + newcomer_->file + "'");
}

}  // namespace tarn::files
