#include "connectors/sqlite/file/wal.h"

#include <fmt/format.h>

#include <array>
#include <string_view>

#include "base/hash.h"

namespace tarn::sqlite {
namespace {

constexpr int64_t kWalHeaderSize = 32;
constexpr int64_t kFrameHeaderSize = 24;
constexpr int64_t kBackfillOffset = 96;
// Every connection that uses the -shm file holds a lock on this byte.
constexpr int64_t kInUseByte = 128;
constexpr int kMostAttempts = 1000;

// The header of the -shm file, which every commit changes.
struct IndexHeader {
  std::array<char, 48> bytes{};

  bool operator==(const IndexHeader& other) const = default;

  bool initialized() const { return bytes[12] != 0; }
  uint32_t last_frame() const { return LoadNative<uint32_t>(&bytes[16]); }
  std::string_view salts() const { return {&bytes[32], 8}; }
  // The last frame, the page count, the WAL's running checksum and its salts.
  std::string_view commit() const { return {&bytes[16], 24}; }
};

// Writers store the second copy first, so two equal copies read in this order are whole.
std::optional<IndexHeader> ReadIndexHeader(const File& shm) {
  IndexHeader first;
  IndexHeader second;
  shm.ReadAt(0, first.bytes);
  shm.ReadAt(first.bytes.size(), second.bytes);
  return first == second && first.initialized() ? std::optional(first) : std::nullopt;
}

uint32_t ReadCheckpointedFrames(const File& shm) {
  std::array<char, 4> bytes{};
  shm.ReadAt(kBackfillOffset, bytes);
  return LoadNative<uint32_t>(bytes.data());
}

// Frames that were checkpointed must be left alone: if all were, a writer may restart the WAL.
std::optional<WalState> MapFrames(const File& wal, const IndexHeader& header, uint32_t checkpointed,
                                  uint32_t page_size) {
  WalState state{.pages = {.file = &wal}, .tag = WideHash(header.commit()).ToHex()};
  for (int64_t frame = checkpointed; frame < header.last_frame(); ++frame) {
    const int64_t offset = kWalHeaderSize + (frame * (kFrameHeaderSize + page_size));
    std::array<char, kFrameHeaderSize> bytes{};
    wal.ReadAt(offset, bytes);
    if (std::string_view(&bytes[8], 8) != header.salts()) return std::nullopt;
    state.pages.offsets[LoadBig32(bytes.data())] = offset + kFrameHeaderSize;
  }
  return state;
}

}  // namespace

std::optional<WalState> BeginWalRead(const SqliteConnection& db, const File& wal, const File& shm,
                                     uint32_t page_size) {
  db.Execute("PRAGMA schema_version");  // Rebuilds the -shm file if its last user crashed.
  for (int attempt = 1;; ++attempt) {
    const std::optional<IndexHeader> before = ReadIndexHeader(shm);
    db.Execute("BEGIN; PRAGMA schema_version");
    // Without permission to rebuild an abandoned -shm file, libsqlite keeps a private index.
    if (!shm.LockedByAnother(kInUseByte, kInUseByte + 1)) return std::nullopt;
    const uint32_t checkpointed = ReadCheckpointedFrames(shm);
    // If nothing was committed around BEGIN, this is the commit that the transaction sees.
    if (before && before == ReadIndexHeader(shm)) {
      return MapFrames(wal, *before, checkpointed, page_size);
    }
    if (attempt == kMostAttempts) return std::nullopt;
    db.Execute("ROLLBACK");
  }
}

}  // namespace tarn::sqlite
