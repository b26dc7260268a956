#include <arrow/record_batch.h>

#include <algorithm>
#include <mutex>
#include <shared_mutex>
#include <utility>

#include "base/text.h"
#include "connectors/files/csv/settings.h"
#include "connectors/files/format.h"
#include "connectors/files/text/chunks.h"
#include "connectors/json/json_decoder.h"
#include "connectors/json/picked_fields.h"
#include "connectors/values/batch_builder.h"
#include "connectors/values/json.h"
#include "lake/arrow_types.h"

namespace tarn::files {
namespace {

// What the scans of one table share.
struct Table {
  JsonTypes types;
  std::vector<SourceColumn> columns;
  bool complete = false;
  std::shared_mutex mutex;  // For `types` while they learn, and for the rest.
  JsonCounts counts;
  std::optional<Error> refusal;  // Of some row. It explains a table without columns.
};

template <typename Use>
void ForEachLine(const Chunk& chunk, Use use) {
  std::string_view rest = chunk.text();
  const char end = rest.find('\n') == std::string_view::npos ? '\r' : '\n';
  for (int64_t number = chunk.first_line; !rest.empty(); ++number) {
    const std::string_view line = rest.substr(0, rest.find(end));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    if (!Trim(line).empty()) use(line, number);
  }
}

class JsonScan final : public FileScan {
 public:
  JsonScan(Table& table, const InputFile& file)
      : table_(table), file_(file), chunks_(file, CsvSettings::Of(request()).encoding) {
    const Chunk start = chunks_.Peek();
    if (const std::string_view text = Trim(start.text());
        text.starts_with('[') || text.starts_with("{\n") || text.starts_with("{\r")) {
      throw Error(ErrorKind::kSource,
                  "'" + file.name + "' is JSON, but not one object on each line")
          .WithHint("turn it into JSON Lines: tarn query \"FROM 'FILE.json'\" -o FILE.jsonl");
    }
    chunks_.Begin(0, WholeLines);
  }

  std::span<const SourceColumn> heading() const override { return {}; }

  void Observe(const Part& part) override {
    chunks_.ForEach(part, [&](const Chunk& chunk) {
      JsonParser parser;
      std::shared_lock shared(table_.mutex);
      ForEachLine(chunk, [&](std::string_view line, int64_t number) {
        std::optional<JsonFault> fault = parser.Parse(line);
        if (fault ? table_.refusal.has_value() : table_.types.Holds(parser.object())) return;
        shared.unlock();
        {
          const std::scoped_lock alone(table_.mutex);
          if (!fault) fault = table_.types.Learn(parser.object());
          if (fault && !table_.refusal)
            table_.refusal = BadRowError(Place(*fault, number), "", fault->fix);
        }
        shared.lock();
      });
    });
  }

  void Read(const Part& part, const BatchSink& sink) override {
    chunks_.ForEach(part, [&](const Chunk& chunk) {
      JsonParser parser;
      JsonDecoder decoder(table_.types);
      SourceBatch batch;
      ForEachLine(chunk, [&](std::string_view line, int64_t number) {
        std::optional<JsonFault> fault = parser.Parse(line);
        const JsonValue* const object = fault ? nullptr : &parser.object();
        if (!fault && !decoder.Add(*object)) fault = FaultOf(decoder);
        if (fault) batch.bad_rows.push_back(Reject(*fault, line, object, number));
        if (decoder.bytes() > 2 * kPartBytes) sink(Finish(decoder, std::exchange(batch, {})));
      });
      sink(Finish(decoder, std::move(batch)));
    });
  }

 private:
  const ReadRequest& request() const { return table_.types.rules().request; }

  JsonFault FaultOf(const JsonDecoder& decoder) const {
    if (decoder.fault()) return *decoder.fault();
    if (!table_.complete) throw TypeMisfit();
    return {.reason = "it does not fit the columns that the other rows need"};
  }

  BadRow Place(const JsonFault& fault, int64_t number) const {
    return {.row = file_.Place("line", number), .column = fault.column, .reason = fault.reason};
  }

  BadRow Reject(const JsonFault& fault, std::string_view line, const JsonValue* object,
                int64_t number) const {
    BadRow bad = Place(fault, number);
    if (!request().keep_bad_rows) throw BadRowError(bad, "", fault.fix);
    if (const std::optional<std::string> kept = PickedFields(line, object, table_.types.rules())) {
      bad.data = FieldsAsJson(std::vector<std::string>{"line"},
                              std::vector{Value::Bytes(Kind::kText, *kept)});
    } else {
      WithholdData(bad);
    }
    return bad;
  }

  SourceBatch Finish(JsonDecoder& decoder, SourceBatch batch) {
    const auto rows = static_cast<int64_t>(decoder.rows());
    const std::scoped_lock lock(table_.mutex);
    batch.rows.values =
        arrow::RecordBatch::Make(SchemaOf(table_.columns), rows, decoder.Finish(table_.counts));
    return batch;
  }

  Table& table_;
  const InputFile& file_;
  Chunks chunks_;
};

class JsonFormat final : public Format {
 public:
  explicit JsonFormat(const ReadRequest& request)
      : table_{.types = JsonTypes({.request = request})} {}

  std::unique_ptr<FileScan> Open(const InputFile& file) override {
    return std::make_unique<JsonScan>(table_, file);
  }

  bool has_headings() const override { return false; }
  void Start(std::span<const SourceColumn> /*headings*/) override {}

  bool Decide(bool complete) override {
    table_.columns = table_.types.Columns();
    table_.complete = complete;
    if (complete && table_.columns.empty() && table_.refusal) throw Error(*table_.refusal);
    try {
      table_.types.CheckNames();
    } catch (const Error&) {
      if (complete) throw;
      return false;
    }
    return true;
  }

  const std::vector<SourceColumn>& columns() const override { return table_.columns; }
  void ForgetCounts() override { table_.counts = {}; }

  std::vector<std::string> Notes() const override {
    std::vector<std::string> notes = table_.types.Notes();
    std::ranges::move(table_.counts.Notes(), std::back_inserter(notes));
    return notes;
  }

 private:
  Table table_;
};

}  // namespace

std::unique_ptr<Format> MakeJsonFormat(const ReadRequest& request) {
  return std::make_unique<JsonFormat>(request);
}

}  // namespace tarn::files
