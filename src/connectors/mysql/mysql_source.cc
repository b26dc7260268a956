#include "connectors/mysql/mysql_source.h"

#include <utility>

#include "base/error.h"
#include "connectors/mysql/mysql_reader.h"
#include "connectors/mysql/relation.h"
#include "connectors/mysql/snapshot.h"

namespace tarn::mysql {
namespace {

class Database final : public Source {
 public:
  Database(Settings settings, const Resources& resources)
      : pool_(std::move(settings)), resources_(resources) {
    pool_.At(0);
  }

  std::vector<SourceTable> ListTables() override { return ListRelations(pool_.At(0)); }

  std::unique_ptr<TableReader> OpenTable(const ReadRequest& request) override {
    return OpenReader(pool_, request, resources_);
  }

 private:
  ConnectionPool pool_;
  Resources resources_;
};

}  // namespace

std::unique_ptr<Source> OpenDatabase(const Url& url, const Resources& resources) {
  Settings settings = Settings::Of(url);
  if (settings.database.empty()) {
    throw Error(ErrorKind::kUsage, "the URL names no database")
        .WithHint("write mysql://user@host/database");
  }
  return std::make_unique<Database>(std::move(settings), resources);
}

}  // namespace tarn::mysql
