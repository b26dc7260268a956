#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "catalog/table.h"
#include "lake/parquet/file_format.h"
#include "lake/stage.h"

// A draft lists the files that a long write of one shard has staged so far, so that a later run can
// go on from there. It lasts until the table's next commit, or for a week. Nothing in it is made
// durable: its hashes tell whether it survived.
namespace tarn {

// `file` is as it will be once `footer` is written to its end; a finished file needs none.
struct DraftFile {
  DataFile file;
  std::string footer;
};

struct Draft {
  std::vector<DataFile> files;  // Staged.
  std::string state;
};

// `recipe` says all that the files depend on besides their shard; `state` is the caller's too.
void SaveDraft(Stage& stage, const std::string& shard, std::string_view recipe,
               std::span<const DraftFile> files, std::string_view state);

// Finishes the files of the shard's draft, if it has one of this recipe that is whole.
std::optional<Draft> LoadDraft(Stage& stage, const FileFormat& format, const std::string& shard,
                               std::string_view recipe);

// Leaves the files of a table's drafts to the next sweep.
void ForgetDrafts(Stage& stage);

// Adds what a table's drafts need: data files, and in `folder` packs and the drafts themselves.
void ListDrafts(const std::string& folder, int64_t snapshot, std::unordered_set<std::string>& files,
                std::unordered_set<std::string>& in_folder);

}  // namespace tarn
