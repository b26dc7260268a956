#include "connectors/files/columnar/typed_format.h"

#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/c/bridge.h>
#include <arrow/compute/cast.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "base/text.h"
#include "connectors/column_choice.h"
#include "connectors/files/columnar/lake_type.h"
#include "connectors/values/batch_builder.h"
#include "connectors/values/united_type.h"
#include "connectors/values/value_text.h"
#include "lake/arrow_types.h"
#include "lake/convert.h"
#include "lake/gather.h"
#include "sql/arrow_c.h"
#include "sql/value_printer.h"

namespace tarn::files {
namespace {

// Spells values as a query would.
class Printed {
 public:
  explicit Printed(const arrow::Array& values) {
    ArrowOwner<ArrowSchema> schema;
    Check(arrow::ExportArray(values, array_.get(), schema.get()));
    printer_.emplace(*schema);
  }

  std::string Text(int64_t row) const { return *printer_->Text(*array_, row); }
  std::string Json(int64_t row) const {
    std::string json;
    printer_->AppendJson(*array_, row, json);
    return json;
  }

 private:
  ArrowOwner<ArrowArray> array_;
  std::optional<ValuePrinter> printer_;
};

std::vector<Value> ValuesOf(const arrow::Array& array, Arena& arena) {
  std::vector<Value> values(array.length());
  const auto fill = [&](auto value_at) {
    for (int64_t row = 0; row < array.length(); ++row) {
      if (array.IsValid(row)) values[row] = value_at(row);
    }
  };
  const TypeId id = LakeType(*array.type())->id;
  if (arrow::is_signed_integer(array.type_id())) {
    const arrow::Int64Array numbers(Unwrap(arrow::compute::Cast(array, arrow::int64()))->data());
    fill([&](int64_t row) { return Value::Integer(numbers.Value(row)); });
  } else if (id == TypeId::kBlob || id == TypeId::kText) {
    const arrow::BinaryArray bytes(Unwrap(arrow::compute::Cast(array, arrow::binary()))->data());
    const Kind kind = id == TypeId::kBlob ? Kind::kBlob : Kind::kText;
    fill([&](int64_t row) { return Value::Bytes(kind, arena.Keep(bytes.GetView(row))); });
  } else {
    const Printed printed(array);
    fill([&](int64_t row) { return Value::Bytes(Kind::kText, arena.Keep(printed.Text(row))); });
  }
  return values;
}

}  // namespace

TypedFormat::TypedFormat(const ReadRequest& request)
    : request_(request),
      zone_(request.timezone.empty() ? TimeZone() : TimeZone(request.timezone)) {}

bool TypedFormat::Picks(const std::string& column) const {
  return !request_.names_only && IsPicked(column, request_);
}

std::vector<SourceColumn> TypedFormat::HeadingOf(const arrow::Schema& schema,
                                                 const InputFile& file) const {
  std::vector<SourceColumn> heading;
  for (const auto& field : schema.fields()) {
    if (!Picks(field->name())) {
      heading.push_back({.name = field->name(), .guessed = true});
      continue;
    }
    const std::optional<DataType> type = LakeType(*field->type());
    if (!type) {
      throw Error(ErrorKind::kSource, fmt::format("column '{}' of '{}' is of the type {}, which a "
                                                  "lake cannot hold",
                                                  field->name(), file.name, field->type()->name()))
          .WithHint(fmt::format("leave it out with --exclude {}", ShellWord(field->name())));
    }
    const bool is_null = field->type()->id() == arrow::Type::NA;
    heading.push_back({.name = field->name(),
                       .type = is_null ? DataType() : *type,
                       .declared = UnitsOf(*field->type()),
                       .guessed = is_null});
  }
  return heading;
}

DataType TypedFormat::TypeFor(const DataType& found, const SourceColumn* known) const {
  const bool needs_zone = found.id == TypeId::kTimestamp && !request_.timezone.empty();
  DataType type = needs_zone ? DataType{TypeId::kTimestampTz} : found;
  if (known == nullptr || known->guessed) return type;
  type = UnitedType(known->type, type);
  return HasVariableWidth(type) && !request_.may_become_text ? known->type : type;
}

void TypedFormat::Start(std::span<const SourceColumn> headings) {
  columns_.clear();
  targets_.clear();
  for (SourceColumn column : headings) {
    const SourceColumn* const known = FindColumn(request_.known, column.name);
    const std::optional<ValueTarget> chosen = ChosenTarget(column.name, request_);
    if (chosen) {
      column = {.name = column.name, .type = chosen->type, .declared = column.declared};
    } else if (column.guessed && known != nullptr) {
      column = *known;
    } else {
      column.type = TypeFor(column.type, known);
    }
    targets_.push_back(chosen.value_or(ValueTarget{.type = column.type}));
    columns_.push_back(std::move(column));
  }
}

bool TypedFormat::Decide(bool complete) {
  complete_ = complete;
  return true;
}

std::vector<std::string> TypedFormat::Notes() const {
  std::vector<std::string> notes;
  for (size_t i = 0; i < counts_.size(); ++i) {
    std::string note = NoteConversions("", columns_[i].name, counts_[i]);
    if (!note.empty()) notes.push_back(std::move(note));
  }
  return notes;
}

// Null if the values must be looked at one by one.
std::shared_ptr<arrow::Array> TypedFormat::ConvertAtOnce(
    const std::shared_ptr<arrow::Array>& values, size_t column) const {
  const SourceColumn& wanted = columns_[column];
  const DataType own = *LakeType(*values->type());
  const bool widens = wanted.guessed || TypeFor(own, &wanted) != wanted.type;
  if (widens && !complete_ && !targets_[column].chosen) throw TypeMisfit();
  const auto is_number = [](const DataType& type) { return type.IsInteger() || type.IsFloat(); };
  if (own != wanted.type && !wanted.type.IsNested() && !(is_number(own) && is_number(wanted.type)))
    return nullptr;
  try {
    const std::shared_ptr<arrow::DataType> type = ArrowType(own);
    const auto plain =
        values->type()->Equals(type) ? values : Unwrap(arrow::compute::Cast(*values, type));
    CheckValues(*plain, own);
    return ConvertExactly(plain, {.name = wanted.name, .type = wanted.type});
  } catch (const Error& error) {
    if (!wanted.type.IsNested()) return nullptr;
    throw Error(ErrorKind::kData, fmt::format("column '{}': {}", wanted.name, error.what()))
        .WithHint(fmt::format("keep it as JSON with --type {}=JSON", ShellWord(wanted.name)));
  }
}

std::shared_ptr<arrow::Array> TypedFormat::ConvertEach(const arrow::Array& array, size_t column,
                                                       Misfits& misfits) {
  Arena arena;
  std::vector<Value> values = ValuesOf(array, arena);
  ValueTarget target = targets_[column];
  target.chosen = true;
  ColumnBuilder builder({target, zone_});
  const RowBlock::ColumnView view = {.first = values.data(), .stride = 1, .size = values.size()};
  if (!builder.Stage(view)) {
    for (int64_t row = 0; row < array.length(); ++row) {
      if (builder.converter().Convert(values[row]) != Outcome::kMisfit) continue;
      Refusal refusal = Refusal::Of(values[row], columns_[column].name, target.type);
      refusal.reason = fmt::format("{} {}", DescribeValue(values[row]), refusal.reason);
      misfits.emplace(row, Misfit{.column = column, .refusal = std::move(refusal)});
      values[row] = {};
    }
    builder.Stage(view);
  }
  const std::scoped_lock lock(mutex_);
  builder.Commit(counts_[column]);
  return arrow::MakeArray(builder.Finish());
}

SourceBatch TypedFormat::Conform(const arrow::RecordBatch& batch, const InputFile& file,
                                 int64_t first_row) {
  std::unordered_map<std::string, int> indexes;
  for (int i = 0; i < batch.num_columns(); ++i) indexes[Lowercase(batch.column_name(i))] = i;
  Misfits misfits;
  arrow::ArrayVector arrays;
  for (size_t column = 0; column < columns_.size(); ++column) {
    const auto index = indexes.find(Lowercase(columns_[column].name));
    if (index == indexes.end() || batch.column(index->second)->type_id() == arrow::Type::NA) {
      arrays.push_back(
          Unwrap(arrow::MakeArrayOfNull(ArrowType(columns_[column].type), batch.num_rows())));
      continue;
    }
    const std::shared_ptr<arrow::Array> values = batch.column(index->second);
    try {
      arrays.push_back(ConvertAtOnce(values, column));
    } catch (Error& error) {
      error.AddContext(fmt::format("reading '{}'", file.name));
      throw;
    }
    if (!arrays.back()) arrays.back() = ConvertEach(*values, column, misfits);
  }
  SourceBatch result = {
      .rows = {arrow::RecordBatch::Make(SchemaOf(columns_), batch.num_rows(), std::move(arrays))}};
  if (misfits.empty()) return result;

  std::vector<int> picked;
  for (int i = 0; i < batch.num_columns(); ++i) {
    if (Picks(batch.column_name(i))) picked.push_back(i);
  }
  const Printed whole(*Unwrap(Unwrap(batch.SelectColumns(picked))->ToStructArray()));
  for (const auto& [row, misfit] : misfits) {
    BadRow bad = {.row = file.Place("row", first_row + row + 1),
                  .column = columns_[misfit.column].name,
                  .reason = misfit.refusal.reason};
    if (!request_.keep_bad_rows) throw BadRowError(bad, "", misfit.refusal.fix);
    bad.data = whole.Json(row);
    result.bad_rows.push_back(std::move(bad));
  }
  std::vector<uint32_t> good;
  for (uint32_t row = 0; row < batch.num_rows(); ++row) {
    if (!misfits.contains(row)) good.push_back(row);
  }
  result.rows.values = TakeRows(*result.rows.values, good);
  return result;
}

}  // namespace tarn::files
