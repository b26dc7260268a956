#pragma once

#include <cstdint>
#include <string_view>

#include "connectors/values/converter.h"
#include "connectors/values/row_block.h"

namespace tarn::files {

// How a column writes its numbers or its dates. A date that can be read in only one way, such as
// 2024/01/31, 31.01.2024 or 31 Jan 2024, is plain.
enum class Spelling : uint8_t { kPlain, kGrouped, kDecimalComma, kDayFirst, kMonthFirst };

// "1.234,5" and the like; empty for kPlain.
std::string_view Example(Spelling spelling);

// One way to read a column's text.
struct Reading {
  ValueTarget target;
  Spelling spelling = Spelling::kPlain;
};

// Turns text into the value that a Converter takes for the reading's target, with any new bytes in
// `arena`. Returns false if it cannot be read so without loss: "007" is not 7.
bool Respell(const Reading& reading, Value& text, Arena& arena);

}  // namespace tarn::files
