#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "base/utf8.h"
#include "connectors/column_choice.h"
#include "connectors/files/csv/header.h"
#include "connectors/files/format.h"
#include "connectors/files/text/chunks.h"
#include "connectors/files/text/symbols.h"
#include "connectors/values/batch_builder.h"
#include "connectors/values/json.h"
#include "connectors/values/value_text.h"

namespace tarn::files {
namespace {

// What the scans of one table share.
struct Table {
  const ReadRequest& request;
  const CsvSettings settings;
  std::vector<TextColumn> choices;
  std::vector<SourceColumn> columns;
  std::unordered_map<std::string, size_t> indexes;  // By name in lower case.
  bool complete = false;

  std::mutex mutex;  // For the rest.
  std::vector<Evidence> evidence;
  bool commas_separate = false;
  std::vector<OutcomeCounts> counts;
  int64_t blank_rows = 0;
  int64_t titles = 0;
};

RowBlock BlockOf(size_t columns) {
  std::vector<size_t> slots(columns);
  std::iota(slots.begin(), slots.end(), 0);
  return {columns, std::move(slots)};
}

// Reads one part. For one thread.
class PartReader {
 public:
  PartReader(Table& table, const InputFile& file, const Header& header)
      : table_(table), file_(file), header_(header), block_(BlockOf(table.choices.size())) {
    for (size_t field = 0; field < header.names.size(); ++field) {
      const auto found = table.indexes.find(Lowercase(header.names[field]));
      if (found == table.indexes.end()) continue;
      Reading reading = table.choices[found->second].reading();
      // What other files have shown of decimal commas does not hold where commas separate.
      if (reading.spelling == Spelling::kDecimalComma && header.punctuation.separator == ',' &&
          (table.settings.spellings & Bit(Spelling::kGrouped)) != 0)
        reading.spelling = Spelling::kPlain;
      links_.push_back({field, found->second, std::move(reading)});
    }
  }

  void Observe(const Chunk& chunk, size_t share, std::vector<Evidence>& evidence) {
    const std::function name_row = [&](size_t row) { return file_.Place("line", block_.Id(row)); };
    Split(
        chunk,
        [&](Records& records) {
          if (Fits(records)) AddRow(records, false);
        },
        [&] {
          for (const Link& link : links_) {
            table_.choices[link.column].Observe(block_.Column(link.column), share, name_row,
                                                evidence[link.column]);
          }
        });
  }

  void Read(const Chunk& chunk, const BatchSink& sink) {
    BatchBuilder builder = MakeBuilder();
    const auto deliver = [&] {
      SourceBatch batch = builder.Finish();
      std::ranges::move(std::exchange(bad_rows_, {}), std::back_inserter(batch.bad_rows));
      sink(std::move(batch));
    };
    const auto add = [&](Records& records) {
      if (Fits(records)) return AddRow(records, true);
      const std::string reason =
          fmt::format("it has {}, but the header has {}",
                      FormatCount(std::ssize(records.fields()), "field"), header_.names.size());
      Reject(records, "", reason, "");
    };
    const int64_t blank_rows = Split(chunk, add, [&] {
      builder.Add(block_);
      if (builder.Full()) deliver();
    });
    if (!builder.Empty() || !bad_rows_.empty()) deliver();

    const std::scoped_lock lock(table_.mutex);
    table_.blank_rows += blank_rows;
    for (size_t column = 0; column < table_.counts.size(); ++column) {
      OutcomeCounts& counts = table_.counts[column];
      std::ranges::transform(counts, builder.counts(column), counts.begin(), std::plus());
    }
  }

 private:
  struct Link {
    size_t field;
    size_t column;
    Reading reading;
  };

  // Returns how many rows were blank.
  template <typename Add, typename Flush>
  int64_t Split(const Chunk& chunk, Add add, Flush flush) {
    Records records(chunk.text(), chunk.first_line, header_.punctuation);
    int64_t blank_rows = 0;
    for (bool goes_on = true; goes_on;) {
      goes_on = records.Next(block_.arena());
      if (goes_on && records.IsBlank()) {
        ++blank_rows;
      } else if (goes_on && !IsRepeatedHeader(records) && !(chunk.is_last && IsTotals(records))) {
        add(records);
      }
      if (goes_on && !block_.Full()) continue;
      flush();
      block_.Clear();
    }
    if (records.broken()) throw BrokenQuote(file_, records.line());
    return blank_rows;
  }

  // `cat *.csv` leaves such rows, each perhaps after the byte order mark of its file.
  bool IsRepeatedHeader(Records& records) const {
    const std::span<const Value> fields = records.fields();
    if (fields.size() != header_.fields.size()) return false;
    for (size_t i = 1; i < fields.size(); ++i) {
      if (!EqualsIgnoringCase(fields[i].bytes(), header_.fields[i])) return false;
    }
    std::string_view first = fields[0].bytes();
    if (first.starts_with(kByteOrderMark)) {
      first.remove_prefix(kByteOrderMark.size());
      if (first.size() > 1 && first[0] == header_.punctuation.quote)
        first = first.substr(1, first.size() - 2);
    }
    if (!EqualsIgnoringCase(first, header_.fields[0])) return false;
    if (const std::optional<bool> stated = table_.settings.repeats) return *stated;
    throw Error(ErrorKind::kData, fmt::format("{} may be the header again or a row of data",
                                              file_.Place("line", records.line())))
        .WithHint(
            "leave such rows out with --csv repeats=true, or take them with --csv repeats=false");
  }

  // Taken for data, such a row would double every sum.
  bool IsTotals(Records& records) const {
    constexpr std::array kLabels = {"total", "totals", "total:", "grand total", "sum"};
    const std::optional<bool> stated = table_.settings.totals;
    if (stated == false || header_.names.size() < 2 || !records.IsLast()) return false;
    if (std::ranges::count(kLabels, Lowercase(Trim(records.fields()[0].bytes()))) == 0)
      return false;
    if (stated) return true;
    throw Error(ErrorKind::kData, fmt::format("{} may be a row of totals or of data",
                                              file_.Place("line", records.line())))
        .WithHint("leave it out with --csv totals=true, or take it with --csv totals=false");
  }

  bool Fits(Records& records) const {
    const std::span<const Value> fields = records.fields();
    return fields.size() >= header_.names.size() &&
           std::ranges::all_of(fields.subspan(header_.names.size()), IsBlank);
  }

  void AddRow(Records& records, bool respell) {
    const std::span<const Value> fields = records.fields();
    const std::string_view null = table_.settings.null;
    Value* const row = block_.AddRow(0, records.line());
    if (links_.size() < table_.choices.size()) std::fill_n(row, table_.choices.size(), Value());
    for (const Link& link : links_) {
      Value& value = row[link.column] = fields[link.field];
      if (!null.empty() && value.bytes() == null) value = {};
      if (!table_.settings.symbols.empty() &&
          (!respell || !HasVariableWidth(link.reading.target.type)))
        DropSymbol(value);
      if (!respell || Respell(link.reading, value, block_.arena())) continue;
      const Value& text = fields[link.field];
      Value bare = text;
      DropSymbol(bare);
      const Refusal refusal = Refuse(link.column, bare);
      block_.RemoveLastRow();
      Reject(records, table_.columns[link.column].name,
             fmt::format("{} {}", DescribeValue(text), refusal.reason), refusal.fix);
      return;
    }
  }

  void DropSymbol(Value& value) {
    if (value.kind == Kind::kNull) return;
    const std::string number = WithoutSymbol(value.bytes(), table_.settings.symbols);
    if (!number.empty()) value = Value::Bytes(Kind::kText, block_.arena().Keep(number));
  }

  Refusal Refuse(size_t column, const Value& misfit) const {
    const TextColumn& choice = table_.choices[column];
    if (!table_.complete && (misfit.IsNumber() || choice.CouldHold(misfit))) throw TypeMisfit();
    Refusal refusal = Refusal::Of(misfit, choice.column().name, choice.column().type);
    if (!choice.column().declared.empty())
      refusal.reason += ", written like " + choice.column().declared;
    if (refusal.fix.ends_with("BLOB"))
      refusal.fix += ", name the encoding with --csv encoding=NAME";
    if (const std::string symbol = misfit.kind == Kind::kText ? CommonSymbolOf(misfit.bytes()) : "";
        !symbol.empty())
      refusal.fix += fmt::format(", read it as a number with --csv symbols='{}'", symbol);
    return refusal;
  }

  void Reject(Records& records, const std::string& column, const std::string& reason,
              std::string_view fix) {
    BadRow bad = {.row = file_.Place("line", records.line()), .column = column, .reason = reason};
    if (!table_.request.keep_bad_rows) throw BadRowError(bad, "", fix);
    const auto is_picked = [&](const std::string& name) { return IsPicked(name, table_.request); };
    // With a field too many or too few, any value may stand under another's name.
    if (Fits(records) || std::ranges::all_of(header_.names, is_picked)) {
      bad.data = PickedAsJson(records.fields());
    } else {
      WithholdData(bad);
    }
    bad_rows_.push_back(std::move(bad));
  }

  std::string PickedAsJson(std::span<const Value> fields) const {
    std::vector<std::string> names;
    std::vector<Value> values;
    for (size_t i = 0; i < fields.size(); ++i) {
      const bool is_named = i < header_.names.size();
      if (is_named && !IsPicked(header_.names[i], table_.request)) continue;
      names.push_back(is_named ? header_.names[i] : fmt::format("column{}", i + 1));
      values.push_back(fields[i]);
    }
    return FieldsAsJson(names, values);
  }

  BatchBuilder MakeBuilder() const {
    std::vector<Converter> converters;
    for (const TextColumn& choice : table_.choices) converters.push_back(choice.MakeConverter());
    return {
        table_.columns,
        std::move(converters),
        {.keep_bad_rows = table_.request.keep_bad_rows,
         .name_row = [this](auto& block, size_t row) { return file_.Place("line", block.Id(row)); },
         .refuse = std::bind_front(&PartReader::Refuse, this)}};
  }

  Table& table_;
  const InputFile& file_;
  const Header& header_;
  std::vector<Link> links_;
  RowBlock block_;
  std::vector<BadRow> bad_rows_;
};

class CsvScan final : public FileScan {
 public:
  CsvScan(Table& table, const InputFile& file)
      : table_(table),
        file_(file),
        chunks_(file, table.settings.encoding),
        header_(Header::Of(chunks_.Peek().text(), table.settings, file)) {
    for (const std::string& name : header_.names)
      heading_.push_back({.name = name, .guessed = true});
    chunks_.Begin(header_.bytes, [this](std::string_view text) {
      return WholeRecords(text, header_.punctuation);
    });
  }

  std::span<const SourceColumn> heading() const override { return heading_; }

  void Observe(const Part& part) override {
    chunks_.ForEach(part, [&](const Chunk& chunk) {
      std::unique_lock lock(table_.mutex);
      std::vector<Evidence> evidence = table_.evidence;
      lock.unlock();
      PartReader(table_, file_, header_).Observe(chunk, part.share, evidence);
      lock.lock();
      for (size_t i = 0; i < evidence.size(); ++i) table_.evidence[i].Merge(evidence[i]);
      table_.commas_separate |= header_.punctuation.separator == ',';
    });
  }

  void Read(const Part& part, const BatchSink& sink) override {
    chunks_.ForEach(
        part, [&](const Chunk& chunk) { PartReader(table_, file_, header_).Read(chunk, sink); });
    const std::scoped_lock lock(table_.mutex);
    table_.titles += part.index == 0 && header_.has_title ? 1 : 0;
  }

 private:
  Table& table_;
  const InputFile& file_;
  Chunks chunks_;
  const Header header_;
  std::vector<SourceColumn> heading_;
};

class CsvFormat final : public Format {
 public:
  explicit CsvFormat(const ReadRequest& request)
      : table_{.request = request, .settings = CsvSettings::Of(request)} {}

  std::unique_ptr<FileScan> Open(const InputFile& file) override {
    return std::make_unique<CsvScan>(table_, file);
  }

  void Start(std::span<const SourceColumn> headings) override {
    table_.choices.clear();
    table_.indexes.clear();
    for (const SourceColumn& heading : headings) {
      table_.indexes[Lowercase(heading.name)] = table_.choices.size();
      table_.choices.emplace_back(heading.name, FindColumn(table_.request.known, heading.name),
                                  table_.request, table_.settings.spellings);
    }
    table_.evidence.assign(headings.size(), {});
  }

  // Columns that can be read in only one way settle the others.
  bool Decide(bool complete) override {
    Spellings seen = 0;
    for (size_t i = 0; i < table_.choices.size(); ++i) {
      TextColumn& choice = table_.choices[i];
      if (choice.Decide(table_.evidence[i], 0, table_.commas_separate))
        seen |= Bit(choice.reading().spelling);
    }
    table_.columns.clear();
    for (size_t i = 0; i < table_.choices.size(); ++i) {
      TextColumn& choice = table_.choices[i];
      if (!choice.Decide(table_.evidence[i], seen & ~Bit(Spelling::kPlain),
                         table_.commas_separate)) {
        if (complete) throw choice.Ambiguity();
        return false;
      }
      table_.columns.push_back(choice.column());
    }
    table_.complete = complete;
    return true;
  }

  void ForgetCounts() override {
    table_.counts.assign(table_.choices.size(), {});
    table_.blank_rows = table_.titles = 0;
  }

  const std::vector<SourceColumn>& columns() const override { return table_.columns; }

  std::vector<std::string> Notes() const override {
    std::vector<std::string> notes;
    if (table_.titles > 0) {
      notes.push_back(fmt::format("passed over the title above the header of {}",
                                  FormatCount(table_.titles, "file")));
    }
    if (table_.blank_rows > 0)
      notes.push_back("passed over " + FormatCount(table_.blank_rows, "empty row"));
    for (size_t i = 0; i < table_.counts.size(); ++i) {
      std::string note = table_.choices[i].Note(table_.counts[i]);
      if (!note.empty()) notes.push_back(std::move(note));
    }
    return notes;
  }

 private:
  Table table_;
};

}  // namespace

std::unique_ptr<Format> MakeCsvFormat(const ReadRequest& request) {
  return std::make_unique<CsvFormat>(request);
}

}  // namespace tarn::files
