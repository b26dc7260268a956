#pragma once

#include <string>
#include <vector>

#include "cli/invocation.h"
#include "cli/json.h"

namespace tarn {

// What `tarn status` says of the [loads] and [pushes] blocks, or of those that its argument names.
struct DeliveryStatuses {
  std::vector<Json> loads;
  std::vector<Json> pushes;
  std::string text;  // Empty if there is none.
  bool well = true;
};

DeliveryStatuses JudgeDeliveries(const Invocation& invocation);

}  // namespace tarn
