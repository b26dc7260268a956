#include "serve/postgres/command.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "serve/postgres/wire.h"
#include "sql/tokens.h"

namespace tarn::pgwire {
namespace {

using Kind = Command::Kind;

class CommandReader {
 public:
  explicit CommandReader(std::string_view statement)
      : sql_(statement), tokens_(Tokenize(statement)) {}

  Command Read() {
    Command command = ReadOpening();
    if (command.kind != Kind::kQuery && command.kind != Kind::kDeclare && !AtEnd())
      throw Unexpected();
    return command;
  }

 private:
  Command ReadOpening() {
    if (AtEnd()) return {};
    if (Skip("set")) return ReadSet();
    if (Skip("reset"))
      return {.kind = Kind::kSet,
              .tag = "RESET",
              .name = Skip("all") ? std::nullopt : std::optional(SettingName())};
    if (Skip("show")) return {.kind = Kind::kShow, .tag = "SHOW", .name = SettingName()};
    if (Skip("start transaction"))
      return {.kind = Kind::kBegin, .tag = "START TRANSACTION", .value = ReadModes()};
    if (SkipTransactionWord({"begin"}))
      return {.kind = Kind::kBegin, .tag = "BEGIN", .value = ReadModes()};
    if (SkipTransactionWord({"commit", "end"})) return {.kind = Kind::kCommit, .tag = "COMMIT"};
    if (SkipTransactionWord({"rollback", "abort"})) {
      if (!Skip("to savepoint") && !Skip("to")) return {.kind = Kind::kRollback, .tag = "ROLLBACK"};
      return {.kind = Kind::kRollbackToSavepoint, .tag = "ROLLBACK", .name = Name()};
    }
    if (Skip("savepoint")) return {.kind = Kind::kSavepoint, .tag = "SAVEPOINT", .name = Name()};
    if (Skip("release savepoint") || Skip("release"))
      return {.kind = Kind::kSavepoint, .tag = "RELEASE", .name = Name()};
    if (Skip("deallocate prepare") || Skip("deallocate"))
      return OneOrAll(Kind::kDeallocate, "DEALLOCATE");
    if (Skip("close")) return OneOrAll(Kind::kClose, "CLOSE CURSOR");
    if (Skip("discard all")) return {.kind = Kind::kDiscardAll, .tag = "DISCARD ALL"};
    if (SkipAny({"discard plans", "discard sequences", "discard temp"}))
      return {.kind = Kind::kNothing, .tag = "DISCARD"};
    if (Skip("unlisten *")) return {.kind = Kind::kNothing, .tag = "UNLISTEN"};
    if (Skip("declare")) return ReadDeclare();
    if (Skip("fetch")) return ReadFetch();
    if (SkipAny({"insert", "update", "delete", "merge", "truncate", "create", "alter", "drop",
                 "grant"})) {
      throw Rejection(state::kReadOnly, "the server is read-only", "change the source, then sync");
    }
    return {.kind = Kind::kQuery, .tag = "SELECT", .sql = std::string(sql_)};
  }

  Command OneOrAll(Kind kind, const std::string& tag) {
    if (Skip("all")) return {.kind = kind, .tag = tag + " ALL"};
    return {.kind = kind, .tag = tag, .name = Name()};
  }

  Command ReadSet() {
    Command command = {.kind = Kind::kSet, .tag = "SET"};
    const bool of_session = Skip("session characteristics as transaction");
    if (of_session || Skip("transaction")) {
      command.value = ReadModes();
      if (!command.value) command.kind = Kind::kNothing;
      command.name = of_session ? "default_transaction_isolation" : "transaction_isolation";
      command.only_in_transaction = !of_session;
      return command;
    }
    command.only_in_transaction = Skip("local");
    if (!Sees("session authorization")) Skip("session");
    command.name = Skip("names")    ? "client_encoding"
                   : Skip("schema") ? "search_path"
                                    : SettingName();
    SkipAny({"to", "="});
    if (SkipAny({"default", "local"})) return command;
    if (AtEnd()) throw Unexpected();
    for (command.value = ""; !AtEnd(); ++next_) {
      *command.value += tokens_[next_].Is(",") ? ", " : tokens_[next_].Value();
    }
    return command;
  }

  // Every transaction is read-only, so only the level matters.
  std::optional<std::string> ReadModes() {
    std::optional<std::string> level;
    for (;;) {
      if (SkipAny({",", "read only", "read write", "deferrable", "not deferrable"})) continue;
      if (!Skip("isolation level")) return level;
      for (const char* name :
           {"serializable", "repeatable read", "read committed", "read uncommitted"}) {
        if (Skip(name)) level = name;
      }
    }
  }

  Command ReadDeclare() {
    Command command = {.kind = Kind::kDeclare, .tag = "DECLARE CURSOR", .name = Name()};
    command.binary = Skip("binary");
    while (SkipAny({"insensitive", "asensitive", "no scroll"})) {
    }
    if (!Skip("cursor")) throw Unexpected();
    command.only_in_transaction = !Skip("with hold");
    Skip("without hold");
    if (!Skip("for") || AtEnd()) throw Unexpected();
    command.sql.assign(tokens_[next_].text.begin(), sql_.end());
    return command;
  }

  Command ReadFetch() {
    Command command = {.kind = Kind::kFetch, .tag = "FETCH", .rows = 1};
    SkipAny({"forward", "next"});
    if (Skip("all")) {
      command.rows = INT64_MAX;
    } else if (!AtEnd()) {
      const std::string_view word = tokens_[next_].text;
      if (std::from_chars(word.begin(), word.end(), command.rows).ptr == word.end()) ++next_;
    }
    SkipAny({"from", "in"});
    command.name = Name();
    return command;
  }

  std::string SettingName() {
    if (Skip("time zone")) return "timezone";
    if (Skip("transaction isolation level")) return "transaction_isolation";
    if (Skip("session authorization")) return "session_authorization";
    std::string name = Name();
    while (Skip(".")) name += "." + Name();
    return name;
  }

  std::string Name() {
    if (AtEnd() || tokens_[next_].kind > Token::Kind::kName) throw Unexpected();
    const Token& token = tokens_[next_++];
    return token.kind == Token::Kind::kName ? token.Value() : Lowercase(token.text);
  }

  bool AtEnd() const { return next_ == tokens_.size(); }

  // How many tokens `words` are, if they come next.
  size_t Sees(std::string_view words) const {
    for (size_t i = next_; i < tokens_.size(); ++i) {
      const size_t space = words.find(' ');
      if (!tokens_[i].Is(words.substr(0, space))) break;
      if (space == std::string_view::npos) return i + 1 - next_;
      words.remove_prefix(space + 1);
    }
    return 0;
  }

  bool Skip(std::string_view words) {
    const size_t count = Sees(words);
    next_ += count;
    return count > 0;
  }

  bool SkipAny(std::initializer_list<std::string_view> choices) {
    return std::ranges::any_of(choices, [&](std::string_view words) { return Skip(words); });
  }

  bool SkipTransactionWord(std::initializer_list<std::string_view> choices) {
    if (!SkipAny(choices)) return false;
    SkipAny({"work", "transaction"});
    return true;
  }

  Rejection Unexpected() const {
    return {state::kSyntax, AtEnd() ? "the statement ends too early"
                                    : fmt::format("the server does not understand {} at '{}'",
                                                  tokens_[0].text, tokens_[next_].text)};
  }

  std::string_view sql_;
  std::vector<Token> tokens_;
  size_t next_ = 0;
};

}  // namespace

Command ReadCommand(std::string_view statement) { return CommandReader(statement).Read(); }

}  // namespace tarn::pgwire
