#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tarn {

__extension__ using Int128 = __int128;
__extension__ using UInt128 = unsigned __int128;

// Each appends a value as DuckDB's cast to VARCHAR spells it.
void AppendInteger(int64_t value, std::string& out);
void AppendUnsigned(UInt128 value, std::string& out);
void AppendDecimal(Int128 units, int scale, std::string& out);
void AppendFloat(float value, std::string& out);
void AppendFloat(double value, std::string& out);
void AppendDate(int32_t days, std::string& out);
void AppendTime(int64_t ticks, int64_t ticks_per_second, std::string& out);
// `zone` goes after a finite time.
void AppendTimestamp(int64_t ticks, int64_t ticks_per_second, std::string_view zone,
                     std::string& out);
void AppendInterval(int32_t months, int32_t days, int64_t micros, std::string& out);
void AppendBlob(std::string_view bytes, std::string& out);
void AppendUuid(std::string_view bytes, std::string& out);

// These take DuckDB's own encodings, for which Arrow has no type.
void AppendTimeWithZone(uint64_t packed, std::string& out);
void AppendBits(std::string_view bytes, std::string& out);
void AppendBignum(std::string_view bytes, std::string& out);

// A JSON string, with only what JSON requires escaped.
void AppendJsonString(std::string_view text, std::string& out);
// A value of DuckDB's JSON type as strict JSON on one line. DuckDB also admits NaN, Infinity and
// trailing commas.
void AppendStrictJson(std::string_view json, std::string& out);

}  // namespace tarn
