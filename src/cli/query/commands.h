#pragma once

namespace tarn {

class BorrowedTables;
struct Invocation;

// Each returns an exit code, or throws.
int RunQuery(const Invocation& invocation);
int RunQueryWith(const Invocation& invocation, const BorrowedTables& borrowed);
int RunChanges(const Invocation& invocation);
// `tarn -json [FILE.duckdb] [-c] SQL` and `tarn -csv ...`. The arguments are the raw words.
int RunDuckDbStyle(const Invocation& invocation);

}  // namespace tarn
