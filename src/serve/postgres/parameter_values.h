#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "sql/parameters.h"
#include "sql/tokens.h"

// The values that a client binds. Each function throws a Rejection for one that it cannot take.
namespace tarn::pgwire {

// N for $N, and 0 for a token that is no parameter.
size_t ParameterNumber(const Token& token);
// The highest of those.
size_t CountParameters(std::string_view sql);

// Whether a value whose type was not declared can be read only once that is known. Any other
// takes the type that its place calls for, as it stands.
bool NeedsType(std::string_view value, bool binary);

// `oid` may be 0 unless NeedsType. No value means NULL.
ParameterValue ReadParameter(uint32_t oid, std::optional<std::string_view> value, bool binary);

// What stands for any value of a type while a query is described.
ParameterValue SampleOfType(uint32_t oid);

}  // namespace tarn::pgwire
