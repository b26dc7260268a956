#pragma once

#include <optional>
#include <string>

#include "base/file.h"
#include "base/sqlite.h"
#include "connectors/sqlite/file/page_file.h"

namespace tarn::sqlite {

// The part of a WAL that a read transaction sees.
struct WalState {
  WalPages pages;
  std::string tag;  // Differs for every other commit.
};

// Starts a read transaction on `db`, which is in WAL mode, and finds out from the -shm file which
// commit it sees. The pages stay readable until the transaction ends. Returns nullopt, with the
// transaction open all the same, where only libsqlite can tell.
std::optional<WalState> BeginWalRead(const SqliteConnection& db, const File& wal, const File& shm,
                                     uint32_t page_size);

}  // namespace tarn::sqlite
