// Fails each operation of a command in turn, then checks what readers see and that running the
// command again finishes it.
#include <arrow/record_batch.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/hash.h"
#include "base/text.h"
#include "catalog/catalog.h"
#include "lake/convert.h"
#include "lake/data_file_reader.h"
#include "sync/maintenance/maintenance.h"
#include "sync/sync.h"
#include "tests/connectors/sqlite_testing.h"
#include "tests/sync/faulty_file_system.h"

namespace tarn {
namespace {

// By the folder of each partition, below the lake.
using Partitions = std::map<std::string, std::multiset<std::string>>;

// What a command could be asked to do to a lake in which `t` holds the rows of kSchema.
struct Scenario {
  const char* name;
  std::string change;                  // Made to the source first.
  std::function<void(Lake&)> command;  // A sync if unset.
  bool first = false;                  // Nothing was synced before.
  bool synced = false;                 // The change was synced before.
  std::function<void(Lake&)> before;   // In place of the first sync.
};

void SyncOrThrow(Lake& lake, const SyncRequest& request) {
  Sync(lake, {&request, 1}, false, [](const SyncReport& report) {
    if (report.error) throw Error(*report.error);
  });
}

constexpr const char* kSchema = R"(
  CREATE TABLE t (code TEXT PRIMARY KEY, k TEXT, n INTEGER);
  INSERT INTO t VALUES ('a', 'x', 1), ('b', 'x', 2), ('c', 'y', 3), ('d', 'z', 4);
)";

enum class Fault : uint8_t {
  kPowerCut,         // The operation and all after it fail, and what was not synced is lost.
  kPowerCutNoLinks,  // The same on a file system without links or exchange.
  kKill,             // The same, but nothing is lost.
  kOneFailure,       // Only that operation fails.
};

class CrashedLake {
 public:
  CrashedLake(const Scenario& scenario, bool plain)
      : scenario_(scenario), source_(kSchema), file_system_(folder_, plain) {
    std::filesystem::create_directory(folder_);
    if (!scenario.first) Run(scenario.before);
    source_.Execute(scenario.change);
    source_.Close();
    if (scenario.synced) Run(nullptr);
  }
  CrashedLake(const CrashedLake&) = delete;
  CrashedLake& operator=(const CrashedLake&) = delete;
  ~CrashedLake() { std::filesystem::remove_all(folder_); }

  FaultyFileSystem& file_system() { return file_system_; }

  // Returns whether it reported success.
  bool TryCommand() {
    try {
      Run(scenario_.command);
      return true;
    } catch (const Error& error) {
      EXPECT_TRUE(file_system_.fault_fired()) << error.what();
      return false;
    }
  }

  void Run(const std::function<void(Lake&)>& command) {
    Progress progress;
    Lake lake(paths_, {.threads = 1, .memory_bytes = 256 << 20}, file_system_, progress);
    if (command) return command(lake);
    const SyncRequest request = {
        .sources = {{.address = source_.path()}},
        .settings = {{"partition_by", {"k"}}, {"keep_deleted", {"true"}}, {"bad_rows", {"keep"}}}};
    SyncOrThrow(lake, request);
  }

  // What tarn's own queries see.
  Partitions Committed() const {
    Partitions partitions;
    const auto catalog = Catalog::OpenIfPresent(paths_);
    for (const TableVersion& table :
         catalog ? catalog->Tables(catalog->Pin().snapshot) : std::vector<TableVersion>()) {
      for (const DataFile& file : catalog->Files(table)) {
        const std::string path = JoinPath(paths_.Data(table.name), file.path);
        EXPECT_TRUE(IsSound(path, file)) << path;
        AddRows(path, partitions[JoinPath(table.name, ParentPath(file.path))]);
      }
    }
    return partitions;
  }

  // The stored files that no version lists.
  std::set<std::string> Orphans() const {
    const std::vector<std::string> stored = FilesEndingIn(".data");
    std::set<std::string> orphans(stored.begin(), stored.end());
    const auto catalog = Catalog::Open(paths_);
    for (const TableVersion& version : catalog->History(std::nullopt)) {
      orphans.erase(JoinPath(paths_.Data(version.name), version.empty_file));
      for (const DataFile& file : catalog->Files(version))
        orphans.erase(JoinPath(paths_.Data(version.name), file.path));
    }
    return orphans;
  }

  // What a glob sees.
  Partitions Published() const {
    Partitions partitions;
    for (const std::string& path : FilesEndingIn(".parquet")) {
      const std::string folder = ParentPath(path).substr(paths_.root().size() + 1);
      if (!folder.starts_with(".tarn")) AddRows(path, partitions[folder]);
    }
    // Root's glob of the whole lake must fail rather than count what lies under .tarn.
    const auto is_hidden = [](const std::string& path) {
      return path.find("/.tarn/") != path.npos;
    };
    if (std::ranges::any_of(FilesEndingIn(".parquet"), is_hidden)) {
      EXPECT_FALSE(FilesEndingIn("publish-is-unfinished.parquet").empty());
    }
    return partitions;
  }

  std::vector<std::string> FilesEndingIn(std::string_view ending) const {
    std::vector<std::string> paths;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder_)) {
      if (entry.path().string().ends_with(ending)) paths.push_back(entry.path());
    }
    return paths;
  }

 private:
  static void AddRows(const std::string& path, std::multiset<std::string>& rows) {
    const TableLayout unused;
    DataFileReader reader(path, unused, {});
    for (int group = 0; group < reader.row_groups(); ++group) {
      const auto batch = reader.ReadStored(group);
      for (int64_t row = 0; row < batch->num_rows(); ++row) {
        std::vector<std::string> values;
        for (const auto& column : batch->columns()) values.push_back(DescribeValue(*column, row));
        rows.insert(Join(values, " "));
      }
    }
  }

  const Scenario& scenario_;
  const std::string folder_ = std::filesystem::temp_directory_path() / ("tarn-" + UniqueName());
  const LakePaths paths_ = LakePaths(folder_ + "/lake");
  TestDatabase source_;
  FaultyFileSystem file_system_;
};

// Syncs standard input, whose rows exist only in the lake, so that a rerun must not add them again.
void SyncBatch(Lake& lake, const std::string& id, std::string_view rows, Settings settings) {
  const File input = File::Temporary(testing::TempDir());
  input.WriteAt(0, rows);
  dup2(input.descriptor(), STDIN_FILENO);
  settings.insert({{"format", {"jsonl"}}, {"partition_by", {"k"}}, {"bad_rows", {"keep"}}});
  SyncOrThrow(lake, {.sources = {{.address = "-"}},
                     .as = "t",
                     .settings = std::move(settings),
                     .stream_flags = {.batch_id = id}});
}

// The second batch has a bad row, a new column, a wider type and a key in another partition.
Scenario StreamScenario(const char* name, const Settings& settings) {
  constexpr std::string_view kFirst = R"({"code": "a", "k": "x", "n": 1}
                                         {"code": "b", "k": "y", "n": 2})";
  constexpr std::string_view kSecond = R"({"code": "a", "k": "z", "n": 1.5}
                                          {"code":
                                          {"code": "c", "k": "y", "extra": true})";
  return {.name = name,
          .command = [=](Lake& lake) { SyncBatch(lake, "2", kSecond, settings); },
          .before = [=](Lake& lake) { SyncBatch(lake, "1", kFirst, settings); }};
}

const std::vector<Scenario> kScenarios = {
    {.name = "FirstSync", .change = "SELECT 1", .first = true},
    {.name = "Update",
     .change = "UPDATE t SET n = 'bad' WHERE code = 'a'; DELETE FROM t WHERE code = 'b';"
               "UPDATE t SET k = 'new' WHERE code = 'c'; INSERT INTO t VALUES ('e', 'z', 5)"},
    {.name = "NewColumn",
     .change = "DELETE FROM t WHERE code = 'b'; ALTER TABLE t ADD extra INTEGER DEFAULT 7"},
    {.name = "Drop",
     .change = "SELECT 1",
     .command =
         [](Lake& lake) {
           // Dropping a table twice is refused, but it still mends the tree.
           try {
             DropTable(lake, "t");
           } catch (const Error& error) {
             if (std::string_view(error.what()).find("dropped") == std::string_view::npos) throw;
           }
         }},
    {.name = "Restore",
     .change = "UPDATE t SET n = 'bad' WHERE code = 'a'; UPDATE t SET k = 'new' WHERE code = 'c'",
     .command = [](Lake& lake) { RestoreTable(lake, "t", 1); },
     .synced = true},
    {.name = "Erase",
     .change = "DELETE FROM t WHERE code IN ('b', 'c')",
     .command = [](Lake& lake) { EraseRows(lake, "t", "code IN ('b', 'c')"); },
     .synced = true},
    StreamScenario("Appends", {}),
    StreamScenario("Upserts", {{"key", {"code"}}}),
};

class CrashTest : public testing::TestWithParam<std::tuple<size_t, Fault>> {};

TEST_P(CrashTest, LeavesOldRowsOrNewRows) {
  const Scenario& scenario = kScenarios[std::get<0>(GetParam())];
  const Fault fault = std::get<1>(GetParam());
  const bool plain = fault == Fault::kPowerCutNoLinks;
  const bool cuts_power = plain || fault == Fault::kPowerCut;
  const auto expire = [](Lake& lake) { CompactTable(lake, "t", std::chrono::seconds(0)); };

  Partitions old_rows;
  Partitions new_rows;
  {
    CrashedLake lake(scenario, plain);
    old_rows = lake.Committed();
    lake.Run(scenario.command);
    new_rows = lake.Committed();
    ASSERT_NE(old_rows, new_rows);
  }
  bool fired = true;
  for (int step = 1; fired && !HasFailure(); ++step) {
    SCOPED_TRACE(step);
    CrashedLake lake(scenario, plain);
    lake.file_system().FailAt(step, fault != Fault::kOneFailure);
    const bool done = lake.TryCommand();
    fired = lake.file_system().fault_fired();
    cuts_power ? lake.file_system().LosePower() : lake.file_system().ClearFault();

    const Partitions committed = lake.Committed();
    EXPECT_TRUE(committed == new_rows || (!done && committed == old_rows));
    if (done) {
      EXPECT_EQ(lake.Published(), new_rows);
    }
    for (const auto& [folder, rows] : lake.Published()) {
      const auto holds = [&](const Partitions& state) {
        return state.contains(folder) && state.at(folder) == rows;
      };
      EXPECT_TRUE(holds(old_rows) || holds(committed)) << folder;
    }

    lake.Run(scenario.command);
    EXPECT_EQ(lake.Committed(), new_rows);
    EXPECT_EQ(lake.Published(), new_rows);
    EXPECT_THAT(lake.Orphans(), testing::IsEmpty());
    lake.Run(expire);
    EXPECT_EQ(lake.FilesEndingIn(".data").size(), new_rows.size());
    EXPECT_EQ(lake.FilesEndingIn(".parquet").size(), new_rows.size());
    // The tree may go back to before a publish that was killed, but no commit may.
    lake.file_system().LosePower();
    EXPECT_EQ(lake.Committed(), new_rows);
  }
}

INSTANTIATE_TEST_SUITE_P(EveryStep, CrashTest,
                         testing::Combine(testing::Range<size_t>(0, kScenarios.size()),
                                          testing::Values(Fault::kPowerCut, Fault::kPowerCutNoLinks,
                                                          Fault::kKill, Fault::kOneFailure)),
                         [](const auto& instance) {
                           return kScenarios[std::get<0>(instance.param)].name +
                                  std::to_string(static_cast<int>(std::get<1>(instance.param)));
                         });

}  // namespace
}  // namespace tarn
