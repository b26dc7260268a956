#include "lake/spill.h"

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>

#include <cstring>
#include <ranges>
#include <utility>

#include "lake/arrow_types.h"

// A piece is the chain before it, an Arrow IPC message, and the rows' positions.
namespace tarn {

Spill::Spill(Stage& stage, std::shared_ptr<arrow::Schema> schema)
    : stage_(stage), schema_(std::move(schema)) {}

const File& Spill::file() {
  const std::scoped_lock lock(mutex_);
  if (!file_) {
    // The lake's disk is the one known to have room for the table.
    stage_.file_system.MakeFolders(stage_.scratch_folder);
    file_ = File::Temporary(stage_.scratch_folder);
  }
  return *file_;
}

void Spill::Append(Chain& chain, const RowRuns& rows) {
  const Rows joined = rows.Joined();
  const auto out = Unwrap(arrow::io::BufferOutputStream::Create(
      SizeInMemory(joined) + (int64_t{128} * (schema_->num_fields() + 2))));
  Check(out->Write(&chain, sizeof chain));
  Check(arrow::ipc::SerializeRecordBatch(*joined.values, {.use_threads = false}, out.get()));
  Check(out->Write(joined.positions.data(), rows.size() * int64_t{sizeof(Position)}));
  const auto piece = Unwrap(out->Finish());
  chain = {.offset = end_.fetch_add(piece->size()), .size = piece->size()};
  file().WriteAt(chain.offset, std::string_view(*piece));
}

RowRuns Spill::Take(Chain& chain) {
  std::vector<Rows> pieces;
  const arrow::ipc::DictionaryMemo no_dictionaries;
  while (chain.size > 0) {
    const std::shared_ptr<arrow::Buffer> piece = Unwrap(arrow::AllocateBuffer(chain.size));
    file().ReadExactly(chain.offset, piece->mutable_span_as<char>());
    file().Discard(chain.offset, chain.size);
    std::memcpy(&chain, piece->data(), sizeof chain);

    arrow::io::BufferReader in(arrow::SliceBuffer(piece, sizeof chain));
    Rows& rows = pieces.emplace_back(Unwrap(
        arrow::ipc::ReadRecordBatch(schema_, &no_dictionaries, {.use_threads = false}, &in)));
    const auto positions = piece->span_as<Position>().last(rows.values->num_rows());
    rows.positions.assign(positions.begin(), positions.end());
  }
  RowRuns runs;
  for (Rows& rows : std::views::reverse(pieces)) runs.Append(std::move(rows));
  return runs;
}

}  // namespace tarn
