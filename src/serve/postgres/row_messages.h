#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "sql/result_writer.h"

namespace tarn::pgwire {

// Writes a RowDescription and then DataRows. It gives its sink only whole messages.
std::shared_ptr<const RowEncoder> RowMessages(std::vector<bool> formats);

// The RowDescription of a query, which it does not run. Its formats are text.
std::string DescribeRows(SqlSession& session, const std::string& query);

struct ResultColumn {
  std::string name;
  uint32_t type = 0;
  int32_t modifier = -1;
};
std::vector<ResultColumn> ColumnsOf(std::string_view row_description);

}  // namespace tarn::pgwire
