#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "connectors/json/json_types.h"

namespace tarn {

// What the rejects may keep of a bad object's `text`: no field that --columns or --exclude leaves
// out. `object` is null if the text could not be parsed. Then the result may be nullopt.
std::optional<std::string> PickedFields(std::string_view text, const JsonValue* object,
                                        const JsonRules& rules);

}  // namespace tarn
