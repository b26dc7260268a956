#pragma once

#include <arrow/c/abi.h>
#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "connectors/target.h"
#include "load/scaled.h"
#include "load/value_limits.h"
#include "sql/value_printer.h"

namespace tarn {

// Turns values as DuckDB exports them into the form that a target asked for, exactly. A fraction
// counts as the shortest decimal that reads back as it, and a time without a zone is in UTC.
// Any thread may call it.
class Conversion {
 public:
  // Keeps no reference to `schema`. Throws kData if no value of `from` can take the form.
  Conversion(const ArrowSchema& schema, const DataType& from, const ValueForm& form);

  const std::shared_ptr<arrow::Field>& field() const { return field_; }
  const ValuePrinter& printer() const { return printer_; }

  // The result may share the memory of `values`, and then keeps `owner`. Throws Misfit.
  std::shared_ptr<arrow::ArrayData> Apply(const ArrowArray& values,
                                          const std::shared_ptr<const void>& owner) const;

 private:
  enum class Way : uint8_t { kBorrow, kRescale, kSpell, kParse, kList };

  std::shared_ptr<arrow::ArrayData> Rescale(const ArrowArray& values) const;
  std::shared_ptr<arrow::ArrayData> Spell(const ArrowArray& values) const;
  std::shared_ptr<arrow::ArrayData> Parse(const ArrowArray& values) const;
  std::shared_ptr<arrow::ArrayData> ApplyToLists(const ArrowArray& lists,
                                                 const std::shared_ptr<const void>& owner) const;
  std::string_view BytesOf(const ArrowArray& values, int64_t row, std::string& scratch) const;
  std::shared_ptr<arrow::ArrayData> Assemble(const ArrowArray& values,
                                             std::vector<std::string> buffers) const;
  Misfit DoesNotFit(int64_t index) const;

  DataType from_;
  ValueForm form_;
  std::string format_;  // Arrow's, of the values.
  ValuePrinter printer_;
  std::shared_ptr<arrow::Field> field_;
  Way way_ = Way::kParse;
  Scaled scaled_from_;
  Scaled scaled_to_;
  std::vector<Conversion> element_;  // One, for a list.
};

}  // namespace tarn
