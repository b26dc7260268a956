#include "connectors/postgres/postgres_source.h"

#include "connectors/postgres/listing.h"
#include "connectors/postgres/postgres_reader.h"
#include "connectors/postgres/relation.h"
#include "connectors/postgres/replication/replication_log.h"
#include "connectors/postgres/shared_relation.h"
#include "connectors/postgres/snapshot.h"
#include "connectors/shared_state.h"

namespace tarn::postgres {
namespace {

class Database final : public Source, public JoiningSource {
 public:
  Database(const Url& url, const Resources& resources) : snapshot_(url), resources_(resources) {}

  std::vector<SourceTable> ListTables() override {
    std::vector<SourceTable> tables;
    for (const ListedTable& listed : Listing()) tables.push_back(listed.table);
    return tables;
  }

  std::unique_ptr<TableReader> OpenTable(const ReadRequest& request) override {
    constexpr int kMostAttempts = 20;
    for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
      const ListedTable* table = nullptr;
      try {
        if (request.query.empty()) table = &FindTable(Listing(), request.table);
        return MakeReader(snapshot_, OpenRelation(snapshot_, table, request), request, resources_);
      } catch (const StateLost&) {
        snapshot_.Renew(table != nullptr && table->lockable ? table->sql_name : "");
      } catch (const Error&) {
        if (table == nullptr && request.query.empty()) snapshot_.Renew();
        snapshot_.EndReading();
        throw;
      }
    }
    throw Error(ErrorKind::kSource, "it is truncated or altered each time that tarn opens it")
        .WithHint("sync again when its migration has finished");
  }

  std::unique_ptr<TableReader> JoinTable(const ReadRequest& request,
                                         const std::string& token) override {
    return MakeReader(snapshot_, JoinRelation(snapshot_, request, token), request, resources_);
  }

  void Renew() override { snapshot_.Renew(); }

  std::unique_ptr<ChangeLog> OpenLog(const std::string& name) override {
    return OpenReplicationLog(snapshot_.url(), name, resources_);
  }

 private:
  const std::vector<ListedTable>& Listing() {
    Connection& connection = snapshot_.leader();
    if (listed_in_ != snapshot_.generation()) listing_ = postgres::ListTables(connection);
    listed_in_ = snapshot_.generation();
    return listing_;
  }

  Snapshot snapshot_;
  Resources resources_;
  std::vector<ListedTable> listing_;
  int listed_in_ = 0;
};

}  // namespace

std::unique_ptr<Source> OpenDatabase(const Url& url, const Resources& resources) {
  return std::make_unique<Database>(url, resources);
}

}  // namespace tarn::postgres
