#pragma once

#include "connectors/json/json_parser.h"

namespace tarn {

// Sets the kind and the bits of `value` from its `raw`. Returns false if that is no JSON number.
bool ReadJsonNumber(JsonValue& value);

}  // namespace tarn
