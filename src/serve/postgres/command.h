#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tarn::pgwire {

// One statement, as the port understands it. All but a query concern only the connection.
struct Command {
  enum class Kind : uint8_t {
    kEmpty,
    kQuery,    // `sql`. Whether it is allowed is for the service to say.
    kShow,     // The setting `name`.
    kDeclare,  // The cursor `name`, for `sql`.
    kFetch,    // `rows` from the cursor `name`.
    kClose,    // The cursor `name`, or all.
    kSet,      // The setting `name`, or all, to `value` or to its default.
    kBegin,    // `value` is the isolation level, if it states one.
    kCommit,
    kRollback,
    kSavepoint,  // Also RELEASE.
    kRollbackToSavepoint,
    kDeallocate,  // The statement `name`, or all.
    kDiscardAll,
    kNothing,  // It undoes what cannot be done here.
  };

  Kind kind = Kind::kEmpty;
  std::string tag;  // For CommandComplete.
  std::string sql;
  std::optional<std::string> name;
  std::optional<std::string> value;
  int64_t rows = 0;
  bool only_in_transaction = false;  // SET LOCAL, or a cursor without HOLD.
  bool binary = false;               // Of a cursor.
};

// Throws a Rejection for a statement that would write, or one of the above that is misspelled.
Command ReadCommand(std::string_view statement);

}  // namespace tarn::pgwire
