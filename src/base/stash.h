#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace tarn {

// A few kilobytes that are put by for later. The stashes of a process have some megabytes of memory
// between them, and the others lie in a private file without a name. Copies share their bytes.
// Any thread may call, but none while another rewrites the same bytes. Failures throw kIo.
class Stash {
 public:
  explicit Stash(std::string bytes);

  std::string Read() const;
  // REQUIRES: they are as many as before.
  void Rewrite(std::string bytes);

 private:
  struct Place;

  std::shared_ptr<Place> place_;
};

}  // namespace tarn
