#include "connectors/files/file_table.h"

#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "base/parallel.h"
#include "base/text.h"
#include "base/units.h"
#include "connectors/column_choice.h"
#include "connectors/files/folder_columns.h"
#include "connectors/files/pushed/pushed_format.h"
#include "connectors/files/rename_check.h"
#include "connectors/names_of.h"
#include "connectors/values/batch_builder.h"
#include "connectors/values/united_type.h"

namespace tarn::files {
namespace {

bool IsOfFolders(const SourceColumn& column) { return column.declared == kFolderColumn; }
bool IsEmpty(const InputFile& file) { return file.bytes == 0; }

std::unique_ptr<Format> MakeFormat(const Listing& listing, const ReadRequest& request) {
  if (listing.pushed) return MakePushedFormat(listing.pushed, request);
  const std::string& name = listing.format;
  if (name == "parquet") return MakeParquetFormat(request);
  if (name == "arrow") return MakeArrowFormat(request);
  return name == "jsonl" ? MakeJsonFormat(request) : MakeCsvFormat(request);
}

std::unordered_set<std::string> LowercaseNames(std::span<const SourceColumn> columns) {
  std::unordered_set<std::string> names;
  for (const SourceColumn& column : columns) names.insert(Lowercase(column.name));
  return names;
}

// A heading declares only the units of durations, whose numbers must not be mixed.
void UniteUnits(const SourceColumn& column, const InputFile& file, SourceColumn& united) {
  if (united.declared.empty()) united.declared = column.declared;
  if (united.declared == column.declared) return;
  throw Error(ErrorKind::kSource,
              fmt::format("column '{}' is {} in '{}', and {} in an earlier file", column.name,
                          column.declared, file.name, united.declared))
      .WithHint("write all files with one unit, or leave the column out with --exclude");
}

}  // namespace

FileTable::FileTable(Listing listing, ReadRequest request, int threads)
    : listing_(std::move(listing)),
      request_(std::move(request)),
      of_files_(request_),
      threads_(threads),
      folder_columns_(FolderColumns(files(), request_)) {
  if (files().empty() && request_.known.empty()) {
    throw Error(ErrorKind::kSource, "no file matches the pattern")
        .WithHint("check the path; ** stands for any depth of folders");
  }
  // A failed export must not empty the table.
  if (!files().empty() && std::ranges::all_of(files(), IsEmpty)) {
    throw Error(ErrorKind::kSource, fmt::format("'{}' is empty", files()[0].name))
        .WithHint("check the program that writes it");
  }
  std::erase_if(of_files_.known, IsOfFolders);
  format_ = MakeFormat(listing_, of_files_);
  if (files().empty()) {
    columns_ = request_.known;
    surveyed_ = true;
  } else if (request_.names_only && has_headings()) {
    columns_ = UnitedHeadings();
    columns_.insert(columns_.end(), folder_columns_.begin(), folder_columns_.end());
  } else if (request_.is_repeated) {
    format_->Start(of_files_.known);
    format_->Decide(false);
    ListColumns();
  } else {
    Glance();
  }
}

std::vector<size_t> FileTable::AllFiles() const {
  std::vector<size_t> all(files().size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

std::vector<SourceColumn> FileTable::HeadingOf(const InputFile& file) const {
  std::vector<SourceColumn> heading;
  if (IsEmpty(file) || !format_->has_headings()) return heading;
  WhileUnchanged(file, [&] {
    const std::unique_ptr<FileScan> scan = format_->Open(file);
    heading.assign(scan->heading().begin(), scan->heading().end());
  });
  std::unordered_set<std::string> names;
  for (const SourceColumn& column : heading) {
    if (names.insert(Lowercase(column.name)).second || !IsPicked(column.name, request_)) continue;
    throw Error(ErrorKind::kSource,
                fmt::format("'{}' has two columns whose names differ only by case", file.name))
        .WithHint("rename one of them");
  }
  return heading;
}

std::vector<SourceColumn> FileTable::UnitedHeadings() const {
  constexpr size_t kAtOnce = 256;
  std::vector<SourceColumn> united;
  std::unordered_map<std::string, size_t> indexes;
  RenameCheck renames(request_);
  for (size_t first = 0; first < files().size(); first += kAtOnce) {
    std::vector<std::vector<SourceColumn>> headings(std::min(kAtOnce, files().size() - first));
    ParallelFor(headings.size(),
                files()[0].object ? std::max(threads_, kRemoteFilesAtOnce) : threads_,
                [&](size_t i, int) { headings[i] = HeadingOf(files()[first + i]); });
    for (size_t i = 0; i < headings.size(); ++i) {
      renames.Add(files()[first + i].name, headings[i]);
      UniteColumns(headings[i], united, indexes);
      for (const SourceColumn& column : headings[i]) {
        if (!column.declared.empty())
          UniteUnits(column, files()[first + i], united[indexes.at(Lowercase(column.name))]);
      }
    }
  }
  if (format_->has_headings()) {
    std::vector<std::string> names = NamesOf(united);
    for (const SourceColumn& column : folder_columns_) names.push_back(column.name);
    if (!names.empty()) PickedColumns(names, request_, "the source");
  }
  std::erase_if(united,
                [&](const SourceColumn& column) { return !IsPicked(column.name, request_); });
  for (SourceColumn& column : united) {
    if (const SourceColumn* known = FindColumn(request_.known, column.name))
      column.name = known->name;
  }
  return united;
}

// The first rows of a few files most often show the types, which saves a survey.
void FileTable::Glance() {
  constexpr size_t kSampledFiles = 4;
  if (format_->has_types()) return Survey();
  format_->Start(UnitedHeadings());
  const size_t count = std::min(files().size(), kSampledFiles);
  for (size_t i = 0; i < count; ++i) {
    const size_t file = i * (files().size() - 1) / std::max<size_t>(count - 1, 1);
    FileParts(*format_, files(), {&file, 1}).Scan(0, [&](FileScan& scan) {
      scan.Observe({.index = 0, .count = 2, .share = i});
    });
  }
  const bool settled = format_->Decide(false) && !format_->columns().empty();
  settled ? ListColumns() : Survey();
}

void FileTable::Survey() {
  if (surveyed_) return format_->ForgetCounts();
  format_->Start(UnitedHeadings());
  if (!format_->has_types()) {
    FileParts parts(*format_, files(), AllFiles());
    ParallelFor(parts.size(), threads_, [&](size_t i, int) {
      parts.Scan(i, [&](FileScan& scan) { scan.Observe(parts.PartOf(i)); });
    });
  }
  format_->Decide(true);
  surveyed_ = true;
  ListColumns();
}

void FileTable::ListColumns() {
  const std::vector<SourceColumn>& stored = format_->columns();
  columns_ = stored;
  for (const SourceColumn& column : folder_columns_) {
    // JSON has no heading, and makes a column of any name that the request gives.
    std::erase_if(columns_, [&](const SourceColumn& other) {
      return other.guessed && EqualsIgnoringCase(other.name, column.name);
    });
    if (FindColumn(columns_, column.name) == nullptr) columns_.push_back(column);
  }
  if (columns_.empty()) {
    throw Error(ErrorKind::kSource, fmt::format("'{}' has no columns", files()[0].name))
        .WithHint("check the file and its --format");
  }
  // Columns keep the places that the table has for them, so that a file in another order changes
  // nothing.
  std::unordered_map<std::string, size_t> places;
  for (const std::string& name : request_.columns) places.emplace(Lowercase(name), places.size());
  for (const SourceColumn& known : request_.known)
    places.emplace(Lowercase(known.name), places.size());
  for (const SourceColumn& column : columns_) places.emplace(Lowercase(column.name), places.size());
  std::ranges::sort(columns_, {}, [&](auto& column) { return places.at(Lowercase(column.name)); });

  origins_.clear();
  for (const SourceColumn& column : columns_)
    origins_.push_back(IsOfFolders(column) ? -1 : FindColumn(stored, column.name) - stored.data());
  schema_ = SchemaOf(columns_);
  format_->ForgetCounts();
}

void FileTable::CheckColumnsRemain(std::span<const size_t> first) {
  if (surveyed_ || !format_->has_headings()) return;
  std::unordered_set<std::string> missing = LowercaseNames(format_->columns());
  std::vector<size_t> order = AllFiles();
  order.insert(order.begin(), first.begin(), first.end());
  for (const size_t file : order) {
    for (const SourceColumn& column : HeadingOf(files()[file]))
      missing.erase(Lowercase(column.name));
    if (missing.empty()) return;
  }
  throw TypeMisfit();
}

std::unique_ptr<FileParts> FileTable::Split(std::span<const size_t> picked) {
  format_->ForgetCounts();
  return std::make_unique<FileParts>(*format_, files(), picked);
}

void FileTable::Read(FileParts& parts, size_t index, const BatchSink& sink) {
  parts.Scan(index, [&](FileScan& scan) {
    if (!surveyed_) {
      const std::unordered_set<std::string> names = LowercaseNames(format_->columns());
      for (const SourceColumn& column : scan.heading()) {
        if (!names.contains(Lowercase(column.name)) && IsPicked(column.name, request_))
          throw TypeMisfit();
        if (column.declared.empty()) continue;
        if (FindColumn(format_->columns(), column.name)->declared != column.declared)
          throw TypeMisfit();
      }
    }
    scan.Read(parts.PartOf(index), [&](SourceBatch batch) {
      Complete(batch, files()[parts.FileOf(index)], scan.heading());
      sink(std::move(batch));
    });
  });
}

// A folder gives its value to a column that the file lacks.
void FileTable::Complete(SourceBatch& batch, const InputFile& file,
                         std::span<const SourceColumn> heading) const {
  const int64_t rows = batch.rows.values->num_rows();
  arrow::ArrayVector arrays;
  for (size_t i = 0; i < columns_.size(); ++i) {
    const SourceColumn& column = columns_[i];
    const bool in_folders = FindColumn(folder_columns_, column.name) != nullptr;
    const bool lacks = origins_[i] < 0 || (in_folders && format_->has_headings() &&
                                           FindColumn(heading, column.name) == nullptr);
    auto array = lacks ? RepeatFolderValue(file, column, request_, rows)
                       : batch.rows.values->column(origins_[i]);
    arrays.push_back(array ? array : *arrow::MakeArrayOfNull(schema_->field(i)->type(), rows));
  }
  batch.rows = {.values = arrow::RecordBatch::Make(schema_, rows, std::move(arrays)),
                .positions = std::vector<Position>(rows)};
}

std::vector<std::string> FileTable::Notes() const {
  std::vector<std::string> notes = listing_.notes;
  if (const auto empty = std::ranges::find_if(files(), IsEmpty); empty != files().end()) {
    notes.push_back(fmt::format("passed over {}, such as '{}'",
                                FormatCount(std::ranges::count_if(files(), IsEmpty), "empty file"),
                                empty->name));
  }
  std::ranges::move(format_->Notes(), std::back_inserter(notes));
  return notes;
}

}  // namespace tarn::files
