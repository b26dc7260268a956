#pragma once

#include <arrow/c/abi.h>

#include <cstdint>
#include <memory>
#include <string>

#include "serve/postgres/types.h"
#include "sql/value_printer.h"

namespace tarn::pgwire {

// Gives a column of DuckDB's the PostgreSQL type that holds it exactly, and writes its values.
// Lists of scalars are arrays, and other nested values are JSON. What no type holds is text.
class ColumnWriter {
 public:
  // `printer` must outlive it.
  ColumnWriter(const ValuePrinter& printer, bool binary);

  uint32_t oid() const { return elements_ ? type_->array_oid : type_->oid; }
  int bytes() const { return elements_ ? -1 : type_->bytes; }
  int32_t modifier() const;
  bool binary() const { return binary_; }

  // A field of a DataRow: its length, and its bytes.
  void Append(const ArrowArray& array, int64_t row, std::string& out) const;

 private:
  void AppendText(const ArrowArray& array, int64_t row, std::string& out) const;
  void AppendBinary(const ArrowArray& array, int64_t row, std::string& out) const;
  void AppendTextArray(const ArrowArray& array, int64_t row, std::string& out) const;
  void AppendBinaryArray(const ArrowArray& array, int64_t row, std::string& out) const;

  const ValuePrinter* printer_;
  bool binary_;
  const Type* type_;                        // Of the elements, for an array.
  std::unique_ptr<ColumnWriter> elements_;  // Null unless it is an array.
};

}  // namespace tarn::pgwire
