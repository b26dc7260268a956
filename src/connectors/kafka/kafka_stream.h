#pragma once

#include <memory>

#include "base/resources.h"
#include "connectors/stream.h"
#include "connectors/url.h"

// kafka://host:port,host:port/topic, whose messages are JSON objects.
namespace tarn::kafka {

// Throws kUsage if the URL names no topic.
StreamTraits TraitsOfTopic(const Url& url);

// `url` has its secrets.
std::unique_ptr<Stream> OpenTopic(const Url& url, const StreamOptions& options,
                                  const Resources& resources);

}  // namespace tarn::kafka
