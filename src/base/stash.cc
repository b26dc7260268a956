#include "base/stash.h"

#include <atomic>
#include <mutex>
#include <utility>

#include "base/file.h"

namespace tarn {
namespace {

constexpr size_t kMostBytesInMemory = 4 << 20;

std::atomic<size_t> bytes_in_memory;

struct Overflow {
  File file = File::Temporary(PrivateFolder("spill"));
  std::atomic<int64_t> size = 0;
};

// It lasts as long as a stash lies in it.
std::shared_ptr<Overflow> SharedOverflow() {
  static std::mutex mutex;
  static std::weak_ptr<Overflow> latest;
  const std::scoped_lock lock(mutex);
  std::shared_ptr<Overflow> overflow = latest.lock();
  if (!overflow) latest = overflow = std::make_shared<Overflow>();
  return overflow;
}

}  // namespace

struct Stash::Place {
  explicit Place(size_t bytes) : size(bytes) {
    if (bytes_in_memory + size <= kMostBytesInMemory) {
      bytes_in_memory += size;
      return;
    }
    overflow = SharedOverflow();
    offset = overflow->size.fetch_add(static_cast<int64_t>(size));
  }
  Place(const Place&) = delete;
  Place& operator=(const Place&) = delete;
  ~Place() { bytes_in_memory -= overflow ? 0 : size; }

  const size_t size;
  std::string held;
  std::shared_ptr<Overflow> overflow;
  int64_t offset = 0;
};

Stash::Stash(std::string bytes) : place_(std::make_shared<Place>(bytes.size())) {
  Rewrite(std::move(bytes));
}

std::string Stash::Read() const {
  const Place& place = *place_;
  return place.overflow ? place.overflow->file.ReadExactly(place.offset, place.size) : place.held;
}

void Stash::Rewrite(std::string bytes) {
  Place& place = *place_;
  if (place.overflow) return place.overflow->file.WriteAt(place.offset, bytes);
  place.held = std::move(bytes);
  place.held.shrink_to_fit();
}

}  // namespace tarn
