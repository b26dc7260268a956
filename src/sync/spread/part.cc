#include "sync/spread/part.h"

#include <fcntl.h>
#include <fmt/format.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/parallel.h"
#include "lake/file_record.h"
#include "sync/spread/cached_file_system.h"
#include "sync/state/stored_ranges.h"

namespace tarn {
namespace {

// The parcel has the pack, and then each data file.
struct Label {
  std::string pack;
  int64_t pack_bytes = 0;
  Part part;
};

std::string Encode(const Label& label) {
  const Part& part = label.part;
  std::string out;
  AppendText(out, label.pack);
  AppendVarint(out, label.pack_bytes);
  AppendText(out, EncodeRanges(part.ranges));
  AppendVarint(out, part.files.size());
  for (const DataFile& file : part.files) AppendFileRecord(out, file);
  AppendVarint(out, part.bad_rows.size());
  for (const BadRow& row : part.bad_rows) {
    AppendVarint(out, row.position);
    for (const std::string* text : {&row.row, &row.column, &row.reason, &row.data})
      AppendText(out, *text);
  }
  for (const std::string& note : part.notes) AppendText(out, note);
  return out;
}

Label Decode(std::string_view in, size_t most_ranges) {
  Label label = {.pack = TakeText(in), .pack_bytes = static_cast<int64_t>(TakeVarint(in))};
  Part& part = label.part;
  RangeSums ranges(most_ranges);
  DecodeRanges(TakeText(in), ranges);
  part.ranges = ranges.Take();
  part.files.resize(TakeVarint(in));
  for (DataFile& file : part.files) file = TakeFileRecord(in);
  part.bad_rows.resize(TakeVarint(in));
  for (BadRow& row : part.bad_rows) {
    row.position = static_cast<Position>(TakeVarint(in));
    for (std::string* text : {&row.row, &row.column, &row.reason, &row.data}) *text = TakeText(in);
  }
  while (!in.empty()) part.notes.push_back(TakeText(in));
  return label;
}

std::vector<Staging::LocalFile> Contents(const Label& label, const Stage& stage) {
  std::vector<Staging::LocalFile> files = {
      {.path = JoinPath(stage.positions_folder, label.pack), .bytes = label.pack_bytes}};
  for (const DataFile& file : label.part.files)
    files.push_back({.path = stage.PathOf(file.path), .bytes = file.bytes});
  return files;
}

}  // namespace

Receipt SendPart(Staging& staging, const std::string& job, size_t number, Stage& stage,
                 const Part& part) {
  const std::string pack = stage.pack.Flush();
  const Label label = {.pack = FileName(pack),
                       .pack_bytes = pack.empty() ? 0 : File::Open(pack, O_RDONLY).Size(),
                       .part = part};
  const std::string bytes = Encode(label);
  return {.job = job,
          .part = number,
          .parcel = staging.Send(job, bytes, Contents(label, stage)),
          .hash = WideHash(bytes).ToHex()};
}

Part FetchPart(Staging& staging, const Receipt& receipt, Stage& stage, const FileFormat& format,
               PartitionFolders& folders) {
  Label label =
      Decode(staging.ReadLabel(receipt.parcel, receipt.hash), MostRanges(stage.resources));
  std::vector<DataFile>& files = label.part.files;
  stage.file_system.MakeFolders(stage.positions_folder);
  for (DataFile& file : files) {
    // Its sender did not know which other partitions differ from this one only by case.
    const std::string folder = folders.FolderOf(file.partition);
    file.path = JoinPath(folder, FileName(file.path));
    stage.file_system.MakeFolders(stage.PathOf(folder));
    const std::scoped_lock lock(stage.begun_mutex);
    stage.begun.push_back(file.path);
  }
  CachedFileSystem cached;
  staging.Fetch(receipt.parcel, Contents(label, stage), cached);
  try {
    ParallelFor(files.size(), stage.resources.threads,
                [&](size_t i, int) { AdoptFile(stage, format, files[i]); });
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kLake) throw;
    throw Error(ErrorKind::kSource, fmt::format("part {} was damaged on its way through '{}'",
                                                receipt.part, staging.address()))
        .WithHint("run the sync again");
  }
  return std::move(label.part);
}

}  // namespace tarn
