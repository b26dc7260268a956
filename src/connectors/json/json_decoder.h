#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/json/json_types.h"
#include "connectors/values/array_builder.h"

namespace tarn {

// The conversions that were made, by the path of the field.
class JsonCounts {
 public:
  void Count(const std::string& path, Outcome outcome) {
    ++counts_[path][static_cast<size_t>(outcome)];
  }
  void Add(const JsonCounts& other);
  std::vector<std::string> Notes() const;

 private:
  std::map<std::string, OutcomeCounts> counts_;
};

// Gathers objects as rows of JsonTypes::Columns. For one thread.
class JsonDecoder {
 public:
  // `types` must outlive it, and not change while it is used.
  explicit JsonDecoder(const JsonTypes& types);

  // Adds a row. If it returns false it has added nothing, and fault() says why.
  bool Add(const JsonValue& object);
  // Nullopt if the object is good, and the types must first learn it.
  const std::optional<JsonFault>& fault() const { return fault_; }
  // Adds a row that is all NULL.
  void AddNull();

  size_t rows() const { return rows_; }
  // About how much memory the rows take.
  size_t bytes() const { return bytes_; }

  // Takes the rows so far, and adds their conversions to `counts`.
  arrow::ArrayVector Finish(JsonCounts& counts);

 private:
  struct Slot {
    const JsonField* field = nullptr;
    ArrayBuilder* array = nullptr;  // Null if it is skipped.
    size_t fields = 0;
    uint64_t seen_in = 0;  // The last object that had it, as `objects_` then stood.
    std::optional<Converter> converter;
    std::vector<Slot> children;
  };

  Slot MakeSlot(const JsonField& field, ArrayBuilder* array) const;
  bool AddFields(Slot& object, const JsonValue& value);
  bool AddValue(Slot& slot, const JsonValue& value);
  bool AddElements(Slot& slot, const JsonValue& value);
  bool AddText(Slot& slot, const JsonValue& value);
  bool AddTime(Slot& slot, const JsonValue& value);
  bool AddChosen(Slot& slot, const JsonValue& value);
  bool AddConverted(Slot& slot, const Value& value);
  bool HasKey(const JsonValue& object);

  const JsonTypes& types_;
  std::vector<ArrayBuilder> arrays_;
  std::vector<ArrayBuilder*> absent_;  // The columns that no object has had.
  Slot root_;
  size_t rows_ = 0;
  size_t bytes_ = 0;
  uint64_t objects_ = 0;
  JsonCounts counts_;

  // Of the object that is being added.
  size_t cells_ = 0;
  std::vector<std::pair<const JsonField*, Outcome>> outcomes_;
  std::optional<JsonFault> fault_;
  std::pair<const JsonField*, const JsonValue*> misfit_;
};

}  // namespace tarn
