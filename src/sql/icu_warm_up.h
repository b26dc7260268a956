#pragma once

namespace tarn {

// Has ICU build the table of locales that DuckDB asks for late in its start, which takes a tenth
// of a narrow query's time. Call it on another thread while DuckDB starts.
void WarmUpIcu();

}  // namespace tarn
