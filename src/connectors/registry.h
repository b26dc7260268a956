#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/resources.h"
#include "connectors/credentials.h"
#include "connectors/source.h"
#include "connectors/stream.h"

namespace tarn {

// The address of a source as a lake may remember it: absolute, and without secrets, which are kept
// for OpenSource. A relative path starts at `base_folder`. Throws kUsage for a system that tarn
// does not know.
std::string CanonicalAddress(const std::string& address, const std::string& base_folder);

// What a canonical address says of its source, unless that is a stream.
struct SourceTraits {
  enum class Kind : uint8_t {
    kDatabase,
    kFiles,       // A pattern. It is one table, which a FileReader reads.
    kPushedTree,  // Its tables have FileReaders too, but change by rows as a database's do.
  };
  Kind kind = Kind::kDatabase;
  std::string table;  // The name that files propose for their table.

  static SourceTraits Of(const std::string& address);
  bool is_files() const { return kind == Kind::kFiles; }
};

// Whether a source's file is gone, or the folder in which its wildcards begin. A server never is.
bool IsMissing(const std::string& address);
// REQUIRES: it is a pattern of files.
bool MatchesAnyFile(const std::string& address);

// Throws kSource if it is missing or unreadable. `address` is canonical.
std::unique_ptr<Source> OpenSource(const std::string& address, const Resources& resources,
                                   const PasswordPlace& password = {});

// Nullopt unless a canonical address is a stream's.
std::optional<StreamTraits> StreamTraitsOf(const std::string& address);

// REQUIRES: it is one.
std::unique_ptr<Stream> OpenStream(const std::string& address, const StreamOptions& options,
                                   const Resources& resources, const PasswordPlace& password);

}  // namespace tarn
