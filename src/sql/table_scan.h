#pragma once

#include <span>
#include <string>

#include "catalog/table.h"
#include "sql/session.h"

namespace tarn {

// A SELECT that gives the layout's columns, in order and with their types, from `files` below
// `folder`. Only each file's `path` is read, and partition values come from it. No files give no
// rows. Row identity adds two BIGINT columns that count from 0: `__tarn_file`, an index into
// `files`, and `__tarn_row`, the row in that file. The SQL is good only in `session`.
std::string ScanSql(SqlSession& session, const std::string& folder, const TableLayout& layout,
                    std::span<const DataFile> files, bool with_row_identity);

}  // namespace tarn
