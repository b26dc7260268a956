// Random rows through tarn's own encoders, partitioned writer and rewrites, read back by
// libparquet.
#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/record_batch.h>
#include <gtest/gtest.h>

#include <bit>
#include <filesystem>
#include <random>
#include <set>

#include "base/hash.h"
#include "lake/arrow_types.h"
#include "lake/data_file_reader.h"
#include "lake/rewrite.h"
#include "lake/row_hash.h"
#include "lake/table_writer.h"

namespace tarn {
namespace {

// Each row's values and position.
using Bag = std::multiset<std::pair<Hash128, Position>>;

// Values of one of many spreads: constant, few, narrow, or over all 64 bits.
std::shared_ptr<arrow::Array> RandomColumn(const DataType& type, int64_t rows,
                                           std::mt19937_64& random) {
  const uint64_t null_in_ten = std::array{0, 0, 1, 9, 10}[random() % 5];
  const uint64_t base = random() % 2 == 0 ? 0 : random();
  const uint64_t distinct = std::array<uint64_t, 4>{1, 5, 3000, UINT64_MAX}[random() % 4];
  const uint64_t step = random() >> (random() % 64);
  const auto builder = Unwrap(arrow::MakeBuilder(ArrowType(type)));
  for (int64_t row = 0; row < rows; ++row) {
    const uint64_t word = base + (random() % distinct * step);
    if (random() % 10 < null_in_ten) {
      Check(builder->AppendNull());
    } else if (type.id == TypeId::kInt64) {
      Check(dynamic_cast<arrow::Int64Builder&>(*builder).Append(static_cast<int64_t>(word)));
    } else if (type.id == TypeId::kInt32) {
      Check(dynamic_cast<arrow::Int32Builder&>(*builder).Append(static_cast<int32_t>(word)));
    } else if (type.id == TypeId::kDouble) {
      Check(dynamic_cast<arrow::DoubleBuilder&>(*builder).Append(std::bit_cast<double>(word)));
    } else if (type.id == TypeId::kBoolean) {
      Check(dynamic_cast<arrow::BooleanBuilder&>(*builder).Append(word % 2 == 0));
    } else {
      const std::string text =
          word % 11 == 0 ? "" : std::string(word % 40, 'x') + std::to_string(word);
      Check(dynamic_cast<arrow::BinaryBuilder&>(*builder).Append(text));
    }
  }
  return Unwrap(builder->Finish());
}

class FilesTest : public testing::TestWithParam<int> {
 protected:
  ~FilesTest() override { std::filesystem::remove_all(lake_.paths().root()); }

  static TableLayout Layout() {
    TableLayout layout = {.partition_keys = {0}};
    for (const TypeId id : {TypeId::kInt64, TypeId::kInt64, TypeId::kInt32, TypeId::kDouble,
                            TypeId::kBoolean, TypeId::kText, TypeId::kBlob}) {
      layout.columns.push_back(
          {.name = "c" + std::to_string(layout.columns.size()), .type = {.id = id}});
    }
    return layout;
  }

  Rows RandomRows(uint64_t partitions) {
    const auto count = static_cast<int64_t>(random_() % 3 == 0 ? random_() % 5 : random_() % 9000);
    Rows rows;
    arrow::Int64Builder keys;
    for (int64_t row = 0; row < count; ++row) {
      Check(keys.Append(static_cast<int64_t>(random_() % partitions)));
      rows.positions.push_back(random_() % 50 == 0 ? kOnlyInLake : row / 7);
    }
    arrow::ArrayVector columns = {Unwrap(keys.Finish())};
    for (const size_t column : format_.stored_columns())
      columns.push_back(RandomColumn(format_.layout().columns[column].type, count, random_));
    rows.values = arrow::RecordBatch::Make(ArrowSchemaOf(format_.layout().columns), count, columns);
    return rows;
  }

  std::vector<DataFile> Write(uint64_t partitions, Bag& expected) {
    std::vector<Rows> slices(1 + (random_() % 6));
    for (Rows& rows : slices) {
      rows = RandomRows(partitions);
      for (size_t row = 0; const Hash128& hash : HashRows(*rows.values))
        expected.emplace(hash, rows.positions[row++]);
    }
    return WriteFiles(stage_, format_, folders_, "", slices.size(),
                      [&](size_t slice, int, const RowSink& sink) { sink(slices[slice]); });
  }

  std::vector<Bag::value_type> Read(const DataFile& file) {
    stage_.pack.Flush();
    EXPECT_TRUE(IsSound(stage_.PathOf(file.path), file));
    DataFileReader reader(stage_.PathOf(file.path), format_.layout(), file.partition);
    std::vector<Bag::value_type> rows;
    for (int index = 0; const GroupPositions& group : PositionsFromText(file.positions)) {
      const std::vector<Position> positions = LoadPositions(stage_.positions_folder, group);
      const std::vector<Hash128> hashes = HashRows(*reader.Read(index));
      std::vector<uint32_t> some;
      std::vector<Hash128> expected;
      for (uint32_t row = random_() % 3; row < hashes.size();
           row += 1 + (random_() % (1 + (hashes.size() / 3)))) {
        some.push_back(row);
        expected.push_back(hashes[row]);
      }
      EXPECT_TRUE(HashRows(*reader.ReadRows(index++, some)) == expected);
      for (size_t row = 0; row < hashes.size(); ++row)
        rows.emplace_back(hashes[row], positions.at(row));
    }
    EXPECT_EQ(std::ssize(rows), file.rows);
    return rows;
  }

  Bag Read(std::span<const DataFile> files) {
    Bag bag;
    for (const DataFile& file : files) std::ranges::copy(Read(file), std::inserter(bag, bag.end()));
    return bag;
  }

  std::mt19937_64 random_{static_cast<uint64_t>(GetParam())};
  FileSystem file_system_;
  Progress progress_;
  // Every other seed has so little memory that rows spill.
  Lake lake_{LakePaths(std::filesystem::temp_directory_path() / ("tarn-" + UniqueName())),
             {.threads = 2, .memory_bytes = GetParam() % 2 == 0 ? 1 << 20 : 1 << 28},
             file_system_,
             progress_};
  Stage stage_{lake_, "t"};
  const FileFormat format_{Layout(), {}};
  PartitionFolders folders_{format_.layout(), {}};
};

TEST_P(FilesTest, RowsSurviveWritingEditingAndMerging) {
  const uint64_t partitions = std::array{1, 3, 40}[GetParam() % 3];
  Bag expected;
  std::vector<DataFile> files = Write(partitions, expected);
  EXPECT_LE(files.size(), partitions);
  ASSERT_TRUE(Read(files) == expected);

  for (const Merging merging : {Merging::kNone, Merging::kNearby, Merging::kAll}) {
    std::vector<EditedFile> edited = Unedited(files);
    for (EditedFile& old : edited) {
      old.file.id = 1;
      const uint64_t one_in = std::array{1, 3, 1000, 1000000}[random_() % 4];
      const bool removes = random_() % 2 == 0;
      for (int64_t row = 0; const Bag::value_type& value : Read(old.file)) {
        if (random_() % one_in == 0) {
          const std::optional<Position> position =
              removes && random_() % 8 != 0 ? std::nullopt : std::optional(-row / 3);
          old.Edit(row, position);
          expected.erase(expected.find(value));
          if (position) expected.emplace(value.first, *position);
        }
        ++row;
      }
    }
    std::ranges::move(Unedited(Write(partitions, expected)), std::back_inserter(edited));
    files = RewriteFiles(stage_, format_, std::move(edited), merging);
    ASSERT_TRUE(Read(files) == expected);
  }
  EXPECT_LE(files.size(), partitions);
}

INSTANTIATE_TEST_SUITE_P(Seeds, FilesTest, testing::Range(0, 12));

}  // namespace
}  // namespace tarn
