#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/resources.h"
#include "connectors/postgres/relation.h"
#include "connectors/source.h"

namespace tarn::postgres {

// What every reader of this source is.
class RelationReader : public TableReader {
 public:
  virtual const Relation& relation() const = 0;
  // Like PlanFrom, for the rows of `t` that meet a SQL condition. Indexes may serve it.
  virtual std::vector<Slice> PlanWhere(const std::string& condition) = 0;
};

// Reads a relation that is open in `snapshot`, and ends that reading when it is destroyed.
std::unique_ptr<TableReader> MakeReader(Snapshot& snapshot, Relation relation,
                                        const ReadRequest& request, const Resources& resources);

}  // namespace tarn::postgres
