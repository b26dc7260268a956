#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "connectors/source.h"
#include "connectors/sqlite/relation.h"
#include "connectors/values/converter.h"
#include "connectors/values/evidence.h"

namespace tarn::sqlite {

// Settles a column's type: the first of some candidates, from narrow to wide, that holds every
// value exactly. Its const methods are thread-safe.
class TypeChoice {
 public:
  // Throws kUsage for an unknown --type.
  TypeChoice(const RelationColumn& column, const ReadRequest& request, TimeZone zone);

  const SourceColumn& column() const { return column_; }
  Converter MakeConverter() const;

  // Whether nothing but the declaration speaks for the present type.
  bool IsFresh() const { return fresh_; }
  // Whether a misfit should lead to a wider type, and not to a bad row.
  bool CouldHold(const Value& value) const { return Holders(value) != 0; }

  // `name_row` names one of the rows of `values`, which are in the given share of the table.
  void Observe(RowBlock::ColumnView values, size_t share,
               const std::function<std::string(size_t)>& name_row, Evidence& evidence) const;
  // Returns false if evidence that is not `complete` cannot settle it.
  bool Decide(const Evidence& evidence, bool complete);

  // A sentence for the report; empty if there is nothing to tell.
  std::string Note(const OutcomeCounts& counts) const;

  Refusal Refuse(const Value& misfit) const;

 private:
  uint32_t Holders(const Value& value) const;
  std::string DecisionNote() const;
  bool HoldsTimesAsNumbers() const;

  SourceColumn column_;
  TimeZone zone_;
  std::string zone_name_;
  std::vector<ValueTarget> candidates_;
  size_t choice_ = 0;
  bool fresh_ = false;
  bool was_guessed_ = false;
  bool untyped_ = false;  // Its declaration names no type that tarn knows.
  bool declares_time_ = false;
  std::string reason_;  // Why no earlier candidate will do.
};

}  // namespace tarn::sqlite
