#include "serve/postgres/portals.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "serve/postgres/row_messages.h"
#include "serve/postgres/wire.h"

namespace tarn::pgwire {
namespace {

using Kind = Command::Kind;

constexpr size_t kMostStatementBytes = size_t{16} << 20;
constexpr size_t kMostPortals = 16;

size_t BytesOf(const std::string& name, const Statement& statement) {
  const Command& command = statement.command;
  return 1024 + name.size() + command.sql.size() + command.name.value_or("").size() +
         command.value.value_or("").size() + (8 * statement.declared_types.size());
}

bool IsQuery(const Command& command) {
  return command.kind == Kind::kQuery || command.kind == Kind::kShow;
}

// A client that keeps a statement's description would misread the rows of a table that has changed.
void CheckAsTold(const std::string& told, const std::string& now) {
  const auto same = [](const ResultColumn& a, const ResultColumn& b) { return a.type == b.type; };
  if (told.empty() || told == now || std::ranges::equal(ColumnsOf(told), ColumnsOf(now), same))
    return;
  Rejection rejection(state::kNotSupported, "cached plan must not change result type",
                      "prepare the statement again");
  rejection.routine = "RevalidateCachedQuery";
  throw Rejection(std::move(rejection));
}

}  // namespace

void Portals::Prepare(const std::string& name, Statement statement) {
  if (name.empty()) CloseStatement(name);
  if (statements_.contains(name)) {
    throw Rejection(state::kDuplicateStatement,
                    fmt::format("prepared statement \"{}\" already exists", name));
  }
  const size_t bytes = BytesOf(name, statement);
  if (!name.empty() && statement_bytes_ + bytes > kMostStatementBytes) {
    throw Rejection(state::kLimitExceeded,
                    "this connection's prepared statements fill their 16 MiB", "DEALLOCATE some");
  }
  statement_bytes_ += bytes;
  statements_[name] = std::make_shared<Statement>(std::move(statement));
}

const std::shared_ptr<Statement>& Portals::StatementNamed(const std::string& name) const {
  if (const auto found = statements_.find(name); found != statements_.end()) return found->second;
  throw Rejection(state::kNoStatement,
                  fmt::format("prepared statement \"{}\" does not exist", name));
}

void Portals::CloseStatement(const std::string& name) {
  if (const auto entry = statements_.extract(name))
    statement_bytes_ -= BytesOf(name, *entry.mapped());
}

void Portals::Open(const std::string& name, Portal portal) {
  if (name.empty()) ClosePortal(name);
  if (portals_.contains(name)) {
    throw Rejection(state::kDuplicateCursor, fmt::format("cursor \"{}\" already exists", name));
  }
  if (!name.empty() && portals_.size() - portals_.count("") >= kMostPortals) {
    throw Rejection(state::kLimitExceeded,
                    fmt::format("a connection has at most {} open cursors", kMostPortals),
                    "close some");
  }
  portals_.emplace(name, std::move(portal));
}

Portal& Portals::PortalNamed(const std::string& name) {
  if (const auto found = portals_.find(name); found != portals_.end()) return found->second;
  throw Rejection(state::kNoCursor, fmt::format("cursor \"{}\" does not exist", name));
}

void Portals::EndTransaction() {
  std::erase_if(portals_, [](const auto& entry) { return !entry.second.outlasts_transaction; });
}

bool Portals::AnyRunning() const {
  return std::ranges::any_of(portals_, [](const auto& entry) {
    return entry.second.rows && !entry.second.rows->finished();
  });
}

void Portals::StartClock() {
  const std::chrono::microseconds limit = state_->settings().StatementTimeout();
  timeout_ = limit.count() > 0
                 ? After(std::min<std::chrono::microseconds>(limit, std::chrono::days(365)))
                 : Deadline::max();
}

bool Portals::Abandoned() const {
  return key_->used || Deadline::clock::now() >= timeout_ || channel_->connection().HasLeft();
}

QueryRequest Portals::Request(const Command& command, const Parameters& parameters, bool to_run) {
  QueryRequest request = {.sql = command.sql,
                          .parameters = parameters,
                          .abandoned = [this] { return Abandoned(); },
                          .snapshot = state_->Snapshot(service_->lake())};
  if (command.kind == Kind::kShow) {
    const auto [name, value] = state_->settings().Show(*command.name);
    request.sql = fmt::format("SELECT {} AS {}", QuoteText(value), QuoteName(name));
  } else {
    for (const Command& set : Translate(*service_, state_->settings(), key_->process(), request)) {
      if (to_run) state_->Apply(set);
    }
  }
  return request;
}

RowStream& Portals::Start(Portal& portal) {
  if (portal.rows) return *portal.rows;
  QueryRequest request = Request(portal.statement->command, portal.parameters, true);
  request.style.encoder = RowMessages(portal.formats);
  return portal.rows.emplace(service_->Start(std::move(request)));
}

// A cursor starts with its first FETCH, which says in what format its rows are wanted.
Portal& Portals::CursorToFetch(const Portal& fetch) {
  Portal& cursor = PortalNamed(*fetch.statement->command.name);
  if (!IsQuery(cursor.statement->command))
    throw Rejection(state::kNoCursor, "FETCH needs a query's cursor");
  if (!fetch.formats.empty() && fetch.formats != cursor.formats) {
    if (cursor.rows) throw Rejection(state::kNotSupported, "a cursor cannot change its format");
    cursor.formats = fetch.formats;
  }
  return cursor;
}

Description Portals::Describe(const Statement& statement) {
  const Command& command = statement.command;
  if (command.kind == Kind::kFetch) {
    const Statement& declared =
        *CursorToFetch({.statement = std::make_shared<Statement>(statement)}).statement;
    return {statement.declared_types, Describe(declared).row_description};
  }
  if (!IsQuery(command) && command.kind != Kind::kDeclare) return {statement.declared_types};
  Description description =
      DescribeQuery(*service_, Request(command, {}, false), statement.declared_types);
  if (command.kind == Kind::kDeclare) description.row_description.clear();
  return description;
}

std::string Portals::Describe(Portal& portal) {
  const Command& command = portal.statement->command;
  portal.described = true;
  if (command.kind == Kind::kFetch) return Start(CursorToFetch(portal)).description();
  if (!IsQuery(command)) return "";
  if (portal.is_cursor && !portal.rows) return Describe(*portal.statement).row_description;
  return portal.statement->told_rows = Start(portal).description();
}

void Portals::Execute(const std::string& name, int64_t limit) {
  Portal& portal = PortalNamed(name);
  // The command may close its own portal.
  const std::shared_ptr<const Statement> statement = portal.statement;
  const Command& command = statement->command;
  state_->Admit(command);
  if (command.kind == Kind::kEmpty) return channel_->Send(Message('I').Finish());
  std::string tag = command.tag;
  if (command.kind == Kind::kFetch) {
    CursorToFetch(portal);
    tag += fmt::format(" {}", SendRows(*command.name, command.rows));
  } else if (IsQuery(command)) {
    if (!portal.described) CheckAsTold(statement->told_rows, Start(portal).description());
    const int64_t rows = SendRows(name, limit);
    if (rows == limit) return channel_->Send(Message('s').Finish());
    if (command.kind == Kind::kQuery) tag = fmt::format("SELECT {}", rows);
  } else {
    tag = Apply(portal);
  }
  channel_->Send(Message('C').Text(tag).Finish());
}

int64_t Portals::SendRows(const std::string& name, int64_t limit) {
  try {
    return Start(PortalNamed(name)).Send(*channel_, limit, [this] {
      if (Abandoned()) throw Rejection(state::kCancelled, "the query was cancelled");
    });
  } catch (...) {
    ClosePortal(name);
    throw;
  }
}

std::string Portals::Apply(const Portal& portal) {
  const std::shared_ptr<const Statement> statement = portal.statement;
  const Command& command = statement->command;
  const bool discards = command.kind == Kind::kDiscardAll;
  if (command.kind == Kind::kDeclare) {
    if (command.only_in_transaction && state_->status() == 'I') {
      throw Rejection(state::kNoTransaction, "a cursor needs a transaction",
                      "declare it WITH HOLD");
    }
    Statement query = {.command = {.kind = Kind::kQuery, .sql = command.sql},
                       .declared_types = statement->declared_types};
    Open(*command.name, {.statement = std::make_shared<Statement>(std::move(query)),
                         .parameters = portal.parameters,
                         .formats = {command.binary},
                         .is_cursor = true,
                         .outlasts_transaction = !command.only_in_transaction});
  }
  if (command.kind == Kind::kClose && command.name) {
    PortalNamed(*command.name);
    ClosePortal(*command.name);
  } else if (command.kind == Kind::kClose || discards) {
    portals_.clear();
  }
  if (command.kind == Kind::kDeallocate && command.name) {
    StatementNamed(*command.name);
    CloseStatement(*command.name);
  } else if (command.kind == Kind::kDeallocate || discards) {
    statements_.clear();
    statement_bytes_ = 0;
  }
  if (command.kind == Kind::kCommit || command.kind == Kind::kRollback) EndTransaction();
  return state_->Apply(command);
}

}  // namespace tarn::pgwire
