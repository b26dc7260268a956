#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "serve/postgres/cancel_keys.h"
#include "serve/postgres/channel.h"
#include "serve/postgres/command.h"
#include "serve/postgres/description.h"
#include "serve/postgres/dialect.h"
#include "serve/postgres/row_stream.h"
#include "serve/postgres/session_state.h"

namespace tarn::pgwire {

struct Statement {
  Command command;
  std::vector<uint32_t> declared_types;  // One for each parameter; 0 where the client gave none.
  std::vector<uint32_t> told_types;      // The same, once the client has asked for them.
  std::string told_rows;                 // The RowDescription that the client was last sent.
};

// A statement with values for its parameters. A cursor is one too.
struct Portal {
  std::shared_ptr<Statement> statement;
  Parameters parameters;
  std::vector<bool> formats;
  bool is_cursor = false;
  bool outlasts_transaction = false;
  bool described = false;
  std::optional<RowStream> rows;  // Once it has started.
};

// One connection's statements and portals, and what is done with them. Calls send their answers to
// the channel, and throw a Rejection, Error or Hangup. Not thread-safe.
class Portals {
 public:
  Portals(QueryService& service, Channel& channel, CancelKeys::Key& key, SessionState& state)
      : service_(&service), channel_(&channel), key_(&key), state_(&state) {}

  // The empty name's statement or portal is replaced; any other must be closed first.
  void Prepare(const std::string& name, Statement statement);
  const std::shared_ptr<Statement>& StatementNamed(const std::string& name) const;
  void Open(const std::string& name, Portal portal);
  Portal& PortalNamed(const std::string& name);
  void CloseStatement(const std::string& name);
  void ClosePortal(const std::string& name) { portals_.erase(name); }
  // Closes those that end with a transaction.
  void EndTransaction();
  bool AnyRunning() const;

  Description Describe(const Statement& statement);
  // A RowDescription, or empty if it gives no rows. It starts a query.
  std::string Describe(Portal& portal);
  // Sends at most `limit` rows, and then CommandComplete or PortalSuspended.
  void Execute(const std::string& name, int64_t limit);

  // The client's statement_timeout counts from here.
  void StartClock();

 private:
  QueryRequest Request(const Command& command, const Parameters& parameters, bool to_run);
  RowStream& Start(Portal& portal);
  Portal& CursorToFetch(const Portal& fetch);
  std::string Apply(const Portal& portal);
  int64_t SendRows(const std::string& name, int64_t limit);
  bool Abandoned() const;

  QueryService* service_;
  Channel* channel_;
  CancelKeys::Key* key_;
  SessionState* state_;
  std::map<std::string, std::shared_ptr<Statement>> statements_;
  size_t statement_bytes_ = 0;
  std::map<std::string, Portal> portals_;
  Deadline timeout_ = Deadline::max();
};

}  // namespace tarn::pgwire
