#include <sqlite3.h>

#include <numeric>
#include <string>
#include <utility>

#include "base/interrupt.h"
#include "connectors/sqlite/scan/scanner.h"
#include "connectors/sqlite/scan/statement_values.h"

namespace tarn::sqlite {
namespace {

constexpr int kStepsBetweenChecks = 200'000;

std::vector<size_t> FirstNumbers(size_t count) {
  std::vector<size_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

// libsqlite opens no WITHOUT ROWID table whose key has a collation that it lacks, though reading
// one from end to end compares nothing. This lends it a stand-in for each, as long as it lives.
class LentCollations {
 public:
  LentCollations(const SqliteConnection& db, const Relation& relation) : db_(db.handle()) {
    if (relation.IsStored() && !relation.has_rowid) sqlite3_collation_needed(db_, this, Lend);
  }
  LentCollations(const LentCollations&) = delete;
  LentCollations& operator=(const LentCollations&) = delete;

  ~LentCollations() {
    sqlite3_collation_needed(db_, nullptr, nullptr);
    for (const auto& [name, encoding] : lent_) {
      sqlite3_create_collation(db_, name.c_str(), encoding, nullptr, nullptr);
    }
  }

 private:
  static void Lend(void* self, sqlite3* db, int encoding, const char* name) noexcept {
    static_cast<LentCollations*>(self)->lent_.emplace_back(name, encoding);
    sqlite3_create_collation(db, name, encoding, nullptr,
                             [](void*, int, const void*, int, const void*) { return 0; });
  }

  sqlite3* db_;
  std::vector<std::pair<std::string, int>> lent_;
};

class StatementScanner final : public Scanner {
 public:
  StatementScanner(const Snapshot& snapshot, const Relation& relation)
      : snapshot_(snapshot),
        relation_(relation),
        collations_(snapshot.db(), relation),
        statement_(snapshot.db().Prepare(relation.select)),
        block_(relation.columns.size(), FirstNumbers(relation.columns.size())) {
    // A query may run for long between two rows.
    sqlite3_progress_handler(snapshot.db().handle(), kStepsBetweenChecks, ShouldStop, this);
  }

  ~StatementScanner() override {
    sqlite3_progress_handler(snapshot_.db().handle(), 0, nullptr, nullptr);
  }

  // The next scan goes on from here, since a query's first rows may cost as much as all.
  bool Sample(const std::function<void(const RowBlock&)>& look) override {
    Start();
    look(block_);
    return finished_;
  }

  std::optional<std::vector<Range>> Fingerprint() override { return std::nullopt; }

  std::vector<Share> Split(std::optional<std::span<const Range>> /*ranges*/) override {
    return {Share()};
  }

  std::vector<Range> Scan(const Share& /*share*/, int /*worker*/, const Sink& sink) override {
    Start();
    at_first_block_ = false;
    sink(block_);
    while (!finished_) {
      FillBlock();
      sink(block_);
    }
    return {};
  }

 private:
  static int ShouldStop(void* scanner) noexcept {
    try {
      return Interrupted() || static_cast<StatementScanner*>(scanner)->snapshot_.Lost() ? 1 : 0;
    } catch (...) {
      return 1;
    }
  }

  void Start() {
    if (at_first_block_) return;
    statement_.Bind();
    rows_read_ = 0;
    finished_ = false;
    FillBlock();
    at_first_block_ = true;
  }

  void FillBlock() {
    block_.Clear();
    while (!block_.Full()) {
      finished_ = !statement_.Next();
      if (finished_) return;
      const std::optional<size_t> rowid = relation_.rowid_index;
      Value* slot = block_.AddRow(0, rowid ? statement_.Integer(*rowid) : ++rows_read_);
      for (const RelationColumn& column : relation_.columns) {
        *slot++ =
            ResultValue(statement_, column.result_index, snapshot_.encoding(), block_.arena());
      }
    }
  }

  const Snapshot& snapshot_;
  const Relation& relation_;
  LentCollations collations_;
  SqliteStatement statement_;
  RowBlock block_;
  int64_t rows_read_ = 0;
  bool at_first_block_ = false;
  bool finished_ = false;
};

}  // namespace

std::unique_ptr<Scanner> MakeStatementScanner(const Snapshot& snapshot, const Relation& relation) {
  return std::make_unique<StatementScanner>(snapshot, relation);
}

}  // namespace tarn::sqlite
