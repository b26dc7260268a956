#pragma once

#include <vector>

#include "connectors/source.h"
#include "sync/rows/keys.h"

namespace tarn {

// The files of a source. Both lists are sorted.
struct FileStock {
  std::vector<Range> present;
  std::vector<Interval> returned;  // Those whose rows the lake has kept, or is about to.
};

// Edits `old` so that the rows of files which are not present stay, only in the lake. For each
// written row of a returned file, one equal row of those goes.
KeyCounts KeepRowsOfFiles(const Stage& stage, const KeyedChange& change, const FileStock& files,
                          std::vector<EditedFile>& old);

}  // namespace tarn
