#include "sql/driver.h"

#include <arrow-adbc/adbc.h>

#include <array>
#include <utility>

#include "base/error.h"
#include "base/program_files.h"
#include "base/shared_library.h"
#include "sql/arrow_c.h"

namespace tarn {
namespace {

// The build puts a copy that loads faster beside the engine.
const SharedLibrary& Library() {
  static const SharedLibrary kLibrary(ProgramFile("libduckdb.so"));
  return kLibrary;
}

// The duckdb_result of DuckDB's C API, which has no header here.
using Result = std::array<void*, 6>;

void Destroy(Result* result) {
  static auto* const kDestroy = Library().Find<void(Result*)>("duckdb_destroy_result");
  kDestroy(result);
}

bool HasFailed(Result* result) {
  static auto* const kErrorOf = Library().Find<const char*(Result*)>("duckdb_result_error");
  return kErrorOf(result) != nullptr;
}

// Holds a result until the next one comes.
class KeptResult {
 public:
  KeptResult() = default;
  KeptResult(const KeptResult&) = delete;
  KeptResult& operator=(const KeptResult&) = delete;
  ~KeptResult() { Destroy(&result_); }

  void Take(Result& next) {
    Destroy(&result_);
    result_ = std::exchange(next, {});
  }

 private:
  Result result_ = {};
};

}  // namespace

const AdbcDriver& Driver() {
  static const AdbcDriver kDriver = [] {
    AdbcDriver driver = {};
    auto* init = Library().Find<std::remove_pointer_t<AdbcDriverInitFunc>>("duckdb_adbc_init");
    if (init(ADBC_VERSION_1_1_0, &driver, ArrowOwner<AdbcError>().get()) != ADBC_STATUS_OK) {
      throw Error(ErrorKind::kIo, "libduckdb.so does not speak ADBC 1.1");
    }
    return driver;
  }();
  return kDriver;
}

// DuckDB 1.5.1's driver reads a query's error after it has destroyed the result that holds it, and
// crashes if the error quotes a long value. The programs export this in place of its own function.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" void duckdb_destroy_result(Result* result) noexcept {
  if (!HasFailed(result)) return Destroy(result);
  thread_local KeptResult last_failure;
  last_failure.Take(*result);
}

}  // namespace tarn
