#pragma once

#include <string>

#include "sql/result_writer.h"
#include "sql/value_printer.h"

// The writers behind WriteRows. `table` is the printer of the result's schema.
namespace tarn {

// JSON, JSON Lines, CSV or Markdown.
void WriteLines(const ValuePrinter& table, QueryResult& result, const ResultStyle& style,
                const ByteSink& sink);

// A box for people to read.
void WriteTable(const ValuePrinter& table, QueryResult& result, size_t terminal_width,
                const ByteSink& sink);

// Arrow's IPC streaming format.
void WriteArrowStream(const ArrowSchema& schema, QueryResult& result, const ByteSink& sink);

void WriteParquet(SqlSession& session, const std::string& query, const ByteSink& sink);

}  // namespace tarn
