#pragma once

struct AdbcDriver;

namespace tarn {

// DuckDB's ADBC functions. The first call loads the library, or throws kIo. Any thread may call.
const AdbcDriver& Driver();

}  // namespace tarn
