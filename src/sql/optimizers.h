#pragma once

#include <cstdint>
#include <string>

// Several of DuckDB 1.5.1's optimizers give wrong answers, so no session uses them.
// tests/program/test_optimizers.py has queries that show the faults.
namespace tarn {

inline constexpr const char* kDisabledOptimizers = "disabled_optimizers";

// A join passes its keys to the scans of its other side, which then skip files and row groups.
// That is sound only in a query with a single SELECT.
enum class JoinFilters : uint8_t { kOff, kOn };

// The value for that setting.
std::string FaultyOptimizers(JoinFilters filters);

}  // namespace tarn
