#pragma once

#include <memory>
#include <string>

#include "base/resources.h"
#include "connectors/credentials.h"
#include "connectors/source.h"
#include "connectors/stream.h"

namespace tarn {

// The address of a source as a lake may remember it: absolute, and without secrets, which are kept
// for OpenSource. A relative path starts at `base_folder`. Throws kUsage for a system that tarn
// does not know.
std::string CanonicalAddress(const std::string& address, const std::string& base_folder);

// Whether a canonical address is a pattern of files. They are one table, whose name in the lake
// TableOfFiles proposes, and whose reader is a FileReader.
bool NamesFiles(const std::string& address);
std::string TableOfFiles(const std::string& address);

// Throws kSource if it is missing or unreadable. `address` is canonical.
std::unique_ptr<Source> OpenSource(const std::string& address, const Resources& resources,
                                   const PasswordPlace& password = {});

// Nullopt unless a canonical address is a stream's.
std::optional<StreamTraits> StreamTraitsOf(const std::string& address);

// REQUIRES: it is one.
std::unique_ptr<Stream> OpenStream(const std::string& address, const StreamOptions& options,
                                   const Resources& resources, const PasswordPlace& password);

}  // namespace tarn
