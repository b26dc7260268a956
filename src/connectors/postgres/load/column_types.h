#pragma once

#include <map>
#include <optional>
#include <string>

#include "connectors/postgres/load/transaction.h"
#include "connectors/postgres/types/columns.h"
#include "connectors/target.h"

namespace tarn::postgres {

// How one column's values travel in a COPY.
struct Carriage {
  ValueForm form;
  Wire wire = Wire::kOther;  // Of the elements, for an array.
  Oid element = 0;
  char delimiter = ',';
  bool binary = true;  // Else the server parses text, and so it must for the whole COPY.
  // For a number that goes as text: the digits after the point that the column keeps.
  std::optional<int> scale;
  bool spells_times = false;  // As text, which the server rounds to the microsecond.
  // For an interval: the months, days and microseconds that it keeps are multiples of these, where
  // 0 keeps none.
  int64_t month_step = 1;
  int64_t day_step = 1;
  int64_t micro_step = 1;
};

// As format_type spells it.
std::string NewColumnType(const QueryColumn& column);

// What the server's types can hold, by their declarations.
class ColumnTypes {
 public:
  // For a type that this role may not be able to name.
  void Learn(const std::string& declared, Oid type, int modifier);

  // Throws kData if the server might change the values.
  Carriage CarriageFor(Transaction& transaction, const TargetColumn& target,
                       const QueryColumn& source);

 private:
  // Seen through domains and arrays.
  struct BaseType {
    ColumnPlan plan;
    std::string name;
    int modifier = -1;
    Oid element = 0;
  };
  const BaseType& Resolve(Transaction& transaction, const std::string& declared);

  std::map<std::string, Field> learned_;
  std::map<std::string, BaseType> resolved_;
};

}  // namespace tarn::postgres
