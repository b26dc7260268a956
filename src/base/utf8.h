#pragma once

#include <bit>
#include <string>
#include <string_view>

namespace tarn {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

// Whether `text` is well-formed UTF-8: no overlong form, surrogate or code past U+10FFFF.
bool IsUtf8(std::string_view text);

bool IsAscii(std::string_view text);

// Whether `byte` can only stand inside a character. Strings laid end to end are each valid if the
// whole is, and none starts with such a byte.
constexpr bool IsContinuationByte(char byte) { return (byte & 0xc0) == 0x80; }

// Replaces `out` with the UTF-8 form of `utf16`. Ill-formed input gives ill-formed output, from
// which nothing has been dropped.
void Utf16ToUtf8(std::string_view utf16, std::endian order, std::string& out);

// At most the first `size` bytes of `text`, without splitting a character.
std::string_view Utf8Prefix(std::string_view text, size_t size);

}  // namespace tarn
