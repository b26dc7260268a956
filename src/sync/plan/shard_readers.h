#pragma once

#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "connectors/source.h"
#include "sync/plan/redefine.h"
#include "sync/source_pool.h"

namespace tarn {

// What a definition asks of each of its sources.
ReadRequest RequestFor(const Definition& definition, const TableOptions& options);

std::vector<Column> PlainColumns(std::span<const SourceColumn> columns);

// Thrown for a shard whose columns or key are not those that the checkpoint has.
struct SchemaMoved : std::exception {};

// Opens a table's shards, one at a time so that no source is locked while another is read, and
// gets them to agree on the type of each column.
class ShardReaders {
 public:
  // It keeps the columns and primary keys in `next.checkpoint` current.
  ShardReaders(SourcePool& pool, Redefinition& next, const RecordedTable* recorded, bool full);

  // Learns the columns of the shards to read. A survey looks at every row, so that no TypeMisfit
  // follows unless a source changes.
  void Describe(bool survey);
  // Every column of every shard, in the order that they first come.
  std::vector<Column> UnitedColumns() const;

  // Good until the next call. Throws SchemaMoved, after which Describe must be called.
  TableReader& Open(const std::string& shard_id);
  // Ends the reader and its locks.
  void Close();
  // The same, and the shard's next reader sees the latest state.
  void Renew(const std::string& shard_id);

  // Calls `work`, again if the source takes its state back, and names the shard in errors.
  void ForShard(const Shard& shard, const std::function<void()>& work);

  // What the readers have said so far.
  std::vector<std::string> Notes() const;

 private:
  Source& SourceOf(const std::string& shard_id);
  TableReader& Reader(const std::string& shard_id);
  void DescribeShard(const std::string& shard_id, bool survey);
  // Returns the shards that must be opened again to deliver the united types.
  std::vector<std::string> AdoptUnitedTypes();

  SourcePool& pool_;
  Redefinition& next_;
  bool may_become_text_;
  std::map<std::string, std::vector<SourceColumn>> known_;
  std::vector<std::string> decided_;  // As in ReadRequest.
  std::set<std::string> repeated_;    // The shards that are read just as they were the last time.
  std::map<std::string, std::vector<std::string>> notes_;

  std::string open_id_;
  std::shared_ptr<Source> source_;
  std::unique_ptr<TableReader> reader_;
};

}  // namespace tarn
