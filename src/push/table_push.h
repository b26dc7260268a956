#pragma once

#include "push/local_table.h"
#include "push/push.h"
#include "push/push_log.h"

namespace tarn {

// What the tables of one push share.
struct PushContext {
  const PushRequest& request;
  Store& store;
  PushLog& log;
  int64_t started_at;  // Before the snapshot was pinned.
};

// Makes this lake's files of one table in the store equal to `table`, in these steps:
//
//   1. Write a claim, which lists what is to come and to go, and check it against the other hosts'.
//   2. Send the files.
//   3. Write the manifest. This is the commit.
//   4. Exchange the old files for the new, under a sign where that takes several steps.
//   5. Remove the old manifest, and last the claim.
//
// Nullopt if the lake has neither the table nor any file of it there. Throws kData for a clash.
std::optional<TablePushReport> PushTable(const PushContext& context, LocalTable table, int streams,
                                         Progress& progress);

}  // namespace tarn
