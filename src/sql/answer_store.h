#pragma once

#include <string>

#include "catalog/catalog.h"

namespace tarn {

// Keeps a cache's records, and drops those that were used least lately. Keys are hexadecimal. Any
// thread may call it, and a call may throw Error.
class AnswerStore {
 public:
  virtual ~AnswerStore() = default;

  // Empty if there is no such record.
  virtual std::string Load(const std::string& key) = 0;
  virtual void Save(const std::string& key, std::string record) = 0;
  virtual void Remove(const std::string& key) = 0;
  // Drops every record if rows were erased from the lake since the last call.
  virtual void PurgeErased(const Catalog& catalog) = 0;
};

// This user's private store on disk, which any number of processes may share.
AnswerStore& UserAnswerStore();

}  // namespace tarn
