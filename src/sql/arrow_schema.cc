#include "sql/arrow_schema.h"

#include <string>

#include "base/text.h"

namespace tarn {

std::vector<std::pair<std::string_view, std::string_view>> SchemaMetadata(
    const ArrowSchema& schema) {
  if (schema.metadata == nullptr) return {};
  const char* next = schema.metadata + sizeof(int32_t);
  const auto take = [&] {
    const std::string_view text(next + sizeof(int32_t), LoadValue<uint32_t>(next));
    next = text.end();
    return text;
  };
  std::vector<std::pair<std::string_view, std::string_view>> pairs(
      LoadValue<uint32_t>(schema.metadata));
  for (auto& [key, value] : pairs) {
    key = take();
    value = take();
  }
  return pairs;
}

int FormatArgument(std::string_view format, size_t position, int otherwise) {
  const std::vector<std::string> items = SplitList(format.substr(format.find(':') + 1));
  return position < items.size() ? std::stoi(items[position]) : otherwise;
}

}  // namespace tarn
