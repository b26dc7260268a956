#include "verify/row_text.h"

#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>

#include "base/terminal_text.h"
#include "base/text.h"
#include "lake/arrow_types.h"
#include "sql/arrow_c.h"
#include "sql/value_printer.h"

namespace tarn {

std::string RowText(const arrow::RecordBatch& batch, int64_t row) {
  constexpr size_t kWidestValue = 60;
  ArrowOwner<ArrowSchema> schema;
  ArrowOwner<ArrowArray> array;
  Check(arrow::ExportRecordBatch(batch, array.get(), schema.get()));
  const ValuePrinter table(*schema);
  std::vector<std::string> items;
  for (const ValuePrinter& column : table.children()) {
    const std::optional<std::string> value = column.Text(*array->children[items.size()], row);
    const std::string whole = Printable(value.value_or("NULL"));
    std::string shown(FitToWidth(whole, kWidestValue));
    if (shown.size() < whole.size()) shown += "…";
    items.push_back(column.name() + "=" + (value && !column.IsNumber() ? QuoteText(shown) : shown));
  }
  return Join(items, ", ");
}

}  // namespace tarn
