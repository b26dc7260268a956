#pragma once

#include <map>
#include <string>

#include "base/resources.h"
#include "connectors/stream.h"
#include "connectors/url.h"

namespace tarn::kafka {

struct Settings {
  std::string topic;
  std::string brokers;
  std::map<std::string, std::string> properties;  // librdkafka's, secrets included.

  // `url` has its secrets. Throws kUsage for an option that would break a promise.
  static Settings Of(const Url& url, const StreamOptions& options, const Resources& resources);
};

}  // namespace tarn::kafka
