#include "connectors/kafka/message_decoder.h"

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <fmt/format.h>

#include <utility>

#include "base/error.h"
#include "base/utf8.h"
#include "connectors/column_choice.h"
#include "connectors/json/picked_fields.h"
#include "connectors/values/json.h"
#include "connectors/values/value_text.h"
#include "lake/arrow_types.h"

namespace tarn::kafka {
namespace {

constexpr size_t kBatchBytes = size_t{4} << 20;

// Gathers the envelopes of some messages.
class Envelopes {
 public:
  explicit Envelopes(ValueTarget key) : columns_(EnvelopeColumns()), key_(std::move(key), {}) {
    columns_[kKey].type = key_.target().type;
    for (const Column& column : columns_) arrays_.emplace_back(column.type);
  }

  // Returns false, and adds nothing, if the key does not fit.
  bool Add(const Message& message, const Value& key) {
    constexpr int64_t kLastMillis = INT64_MAX / 1000;
    if (arrays_[kKey].AddConverted(key_, key) == Outcome::kMisfit) return false;
    arrays_[kPartition].Add(message.partition);
    arrays_[kOffset].Add(message.offset);
    const bool has_time = message.millis >= 0 && message.millis < kLastMillis;
    has_time ? arrays_[kTime].Add(message.millis * 1000) : arrays_[kTime].AddNull();
    positions_.push_back(message.order);
    return true;
  }

  void RemoveLast() {
    positions_.pop_back();
    for (ArrayBuilder& array : arrays_) array.Truncate(positions_.size());
  }

  Rows Finish() {
    if (positions_.empty()) return {};
    arrow::ArrayVector arrays;
    for (ArrayBuilder& array : arrays_) arrays.push_back(arrow::MakeArray(array.Finish()));
    auto values = arrow::RecordBatch::Make(ArrowSchemaOf(columns_), std::ssize(positions_), arrays);
    return {.values = std::move(values), .positions = std::exchange(positions_, {})};
  }

 private:
  std::vector<Column> columns_;
  Converter key_;
  std::vector<ArrayBuilder> arrays_;
  std::vector<Position> positions_;
};

class Decoder {
 public:
  Decoder(const MessageColumns& columns, const std::string& topic, JsonParser& parser)
      : columns_(columns),
        topic_(topic),
        parser_(parser),
        is_keyed_(!columns.request().key.empty()),
        needs_key_(ListsName(columns.request().key, "_key")),
        fields_(columns.fields()),
        rows_(columns.Picks(kKey) ? columns.key_target() : ValueTarget()),
        deletions_(columns.Picks(kKey) ? columns.key_target() : ValueTarget()),
        bad_origins_({.type = {.id = TypeId::kBlob}}) {}

  bool Add(const Message& message) {
    const bool deletes = is_keyed_ && !message.value;
    if (deletes && !columns_.Picks(kKey)) {
      return Reject(message, {.reason = "it is a tombstone, and the table has no column '_key'",
                              .fix = "_key among --columns"});
    }
    if ((deletes || needs_key_) && !message.key)
      return Reject(message, {.column = "_key", .reason = "it has no key"});
    const Value key = KeyOf(message);
    if (!(deletes ? deletions_ : rows_).Add(message, key)) {
      if (columns_.key_may_widen()) return false;
      const Refusal refusal = Refusal::Of(key, "_key", columns_.key_target().type);
      return Reject(message, {.column = "_key",
                              .reason = DescribeValue(key) + " " + refusal.reason,
                              .fix = refusal.fix});
    }
    if (!message.value) {
      if (!deletes) fields_.AddNull();
      return true;
    }
    const std::optional<JsonFault> unreadable = parser_.Parse(*message.value);
    if (!unreadable && fields_.Add(parser_.object())) return true;
    rows_.RemoveLast();
    const std::optional<JsonFault>& fault = unreadable ? unreadable : fields_.fault();
    return fault && Reject(message, *fault);
  }

  bool IsFull() const { return fields_.bytes() >= kBatchBytes; }

  StreamRows Finish(JsonCounts& counts) {
    StreamRows done = {.rows = rows_.Finish(),
                       .deletions = deletions_.Finish(),
                       .bad_rows = std::exchange(bad_rows_, {}),
                       .bad_origins = bad_origins_.Finish().values};
    if (std::shared_ptr<arrow::RecordBatch>& keys = done.deletions.values)
      keys = Unwrap(keys->SelectColumns({kKey}));
    if (!done.rows.values) return done;
    arrow::ArrayVector arrays = fields_.Finish(counts);
    for (const Envelope part : {kKey, kPartition, kOffset, kTime}) {
      if (columns_.Picks(part)) arrays.push_back(done.rows.values->column(part));
    }
    arrow::FieldVector schema;
    for (const SourceColumn& column : columns_.Columns())
      schema.push_back(arrow::field(column.name, arrays[schema.size()]->type()));
    done.rows.values =
        arrow::RecordBatch::Make(arrow::schema(schema), done.rows.values->num_rows(), arrays);
    return done;
  }

 private:
  // NULL also if the table leaves the key out.
  Value KeyOf(const Message& message) const {
    return message.key && columns_.Picks(kKey) ? Value::Bytes(Kind::kText, *message.key) : Value();
  }

  bool Reject(const Message& message, const JsonFault& fault) {
    BadRow bad = {.row = fmt::format("topic '{}', partition {}, offset {}", topic_,
                                     message.partition, message.offset),
                  .column = fault.column,
                  .reason = fault.reason};
    if (!columns_.request().read.keep_bad_rows) {
      const std::string column = bad.column.empty() ? "" : fmt::format(", column '{}'", bad.column);
      throw Error(ErrorKind::kData, fmt::format("{}{}: {}", bad.row, column, bad.reason))
          .WithHint(fmt::format("{}set such messages aside with --bad-rows keep",
                                fault.fix.empty() ? "" : "take it with " + fault.fix + ", or "));
    }
    if (!fault.fix.empty()) bad.reason += fmt::format(" (try {})", fault.fix);
    if (message.value) Keep(*message.value, bad);
    bad_rows_.push_back(std::move(bad));
    return bad_origins_.Add(message, KeyOf(message));
  }

  void Keep(std::string_view value, BadRow& bad) {
    const JsonValue* const object = parser_.Parse(value) ? nullptr : &parser_.object();
    const std::optional<std::string> kept = PickedFields(value, object, columns_.fields().rules());
    if (!kept) return WithholdData(bad);
    bad.data = IsUtf8(*kept) ? *kept : fmt::format(R"({{"hex":"{}"}})", Hex(*kept));
  }

  const MessageColumns& columns_;
  const std::string& topic_;
  JsonParser& parser_;
  const bool is_keyed_;
  const bool needs_key_;
  JsonDecoder fields_;
  Envelopes rows_;
  Envelopes deletions_;
  Envelopes bad_origins_;
  std::vector<BadRow> bad_rows_;
};

}  // namespace

bool DecodeMessages(const MessageBlock& block, const MessageColumns& columns,
                    const std::string& topic, JsonParser& parser, JsonCounts& counts,
                    const std::function<void(StreamRows)>& sink) {
  Decoder decoder(columns, topic, parser);
  for (const Message& message : block.messages) {
    if (!decoder.Add(message)) return false;
    if (decoder.IsFull()) sink(decoder.Finish(counts));
  }
  sink(decoder.Finish(counts));
  return true;
}

}  // namespace tarn::kafka
