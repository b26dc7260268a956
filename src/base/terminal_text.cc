#include "base/terminal_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <clocale>
#include <cwchar>

namespace tarn {
namespace {

struct Character {
  size_t bytes;
  int width;  // Negative if it must not reach a terminal.
};

// Names and values are UTF-8 whatever the user's locale is.
Character FirstCharacter(std::string_view text) {
  if (static_cast<unsigned char>(text[0]) < 0x80) {
    return {.bytes = 1, .width = text[0] >= ' ' && text[0] != '\x7f' ? 1 : -1};
  }
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(utf8);
  wchar_t code = 0;
  std::mbstate_t state = {};
  const size_t bytes = std::mbrtowc(&code, text.data(), text.size(), &state);
  const int width = wcwidth(code);
  uselocale(before);
  if (bytes > 4) return {.bytes = 1, .width = -1};
  const bool reorders = (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return {.bytes = bytes, .width = reorders ? -1 : width};
}

}  // namespace

std::string Printable(std::string_view text) {
  std::string printable;
  while (!text.empty()) {
    const Character character = FirstCharacter(text);
    for (const char byte : text.substr(0, character.bytes)) {
      if (character.width >= 0) {
        printable += byte;
      } else if (byte == '\n' || byte == '\t') {
        printable += byte == '\n' ? "\\n" : "\\t";
      } else {
        printable += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
      }
    }
    text.remove_prefix(character.bytes);
  }
  return printable;
}

std::string_view FitToWidth(std::string_view printable, size_t columns) {
  size_t end = 0;
  while (end < printable.size()) {
    const Character character = FirstCharacter(printable.substr(end));
    const auto width = static_cast<size_t>(std::max(character.width, 0));
    if (width > columns) break;
    columns -= width;
    end += character.bytes;
  }
  return printable.substr(0, end);
}

size_t TerminalWidth(std::string_view printable) {
  size_t width = 0;
  while (!printable.empty()) {
    const Character character = FirstCharacter(printable);
    width += static_cast<size_t>(std::max(character.width, 0));
    printable.remove_prefix(character.bytes);
  }
  return width;
}

}  // namespace tarn
