#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <vector>

#include "base/error.h"
#include "connectors/files/text/spelling.h"
#include "connectors/source.h"
#include "connectors/values/evidence.h"

namespace tarn::files {

// Some spellings, with a bit for each.
using Spellings = uint32_t;
constexpr Spellings Bit(Spelling spelling) { return 1U << static_cast<uint32_t>(spelling); }

// Settles how a column of text is read: by the first of some readings, from narrow to wide, that
// holds every value exactly. Its const methods are thread-safe.
class TextColumn {
 public:
  // `known` may be null. Only the `allowed` spellings are tried, and only types that `suits`.
  TextColumn(const std::string& name, const SourceColumn* known, const ReadRequest& request,
             Spellings allowed, bool (*suits)(const DataType&) = nullptr);

  const SourceColumn& column() const { return column_; }
  const Reading& reading() const { return readings_[choice_]; }
  Converter MakeConverter() const;

  // Whether a misfit should lead to another reading, and not to a bad row.
  bool CouldHold(const Value& text) const;

  // `name_row` names one of the rows of `values`, which are in the given share of the table.
  void Observe(RowBlock::ColumnView values, size_t share,
               const std::function<std::string(size_t)>& name_row, Evidence& evidence) const;

  // Chooses a reading, and prefers one in the spellings that other columns are `seen` to use.
  // A decimal comma must be among those if `commas_separate`. Returns false if two readings hold
  // all values and give them different meanings.
  bool Decide(const Evidence& evidence, Spellings seen, bool commas_separate);
  // What to say then.
  Error Ambiguity() const;

  // A sentence for the report; empty if there is nothing to tell.
  std::string Note(const OutcomeCounts& counts) const;

 private:
  void Offer(const ValueTarget& target, Spellings allowed);
  uint32_t Holders(const Value& text, Arena& arena) const;
  uint32_t Spelled(Spellings spellings) const;

  SourceColumn column_;
  TimeZone zone_;
  std::vector<Reading> readings_;
  bool fresh_ = false;
  size_t choice_ = 0;
  std::string reason_;  // Why no earlier reading will do.
};

}  // namespace tarn::files
