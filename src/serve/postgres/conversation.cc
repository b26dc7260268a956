#include "serve/postgres/conversation.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/units.h"
#include "serve/postgres/parameter_values.h"
#include "serve/postgres/portals.h"
#include "serve/postgres/wire.h"
#include "sql/tokens.h"

namespace tarn::pgwire {
namespace {

constexpr auto kTimeToSendMessage = std::chrono::seconds(30);
// A cursor or a snapshot keeps old files from expiring.
constexpr auto kLongestIdleHold = std::chrono::minutes(10);
constexpr uint32_t kUnknownType = 705;

class Conversation {
 public:
  Conversation(QueryService& service, Channel& channel, CancelKeys::Key& key,
               const StartupSettings& startup)
      : channel_(&channel),
        key_(&key),
        largest_message_(service.limits().request_bytes),
        state_(startup),
        portals_(service, channel, key, state_) {}

  void Run() {
    channel_->Send(Message('K').Int32(key_->process()).Bytes(key_->secret()).Finish());
    Ready();
    for (bool was_ready = true;;) {
      const Channel::Received message = Receive();
      if (message.type == 'X') return;
      if (std::string_view("QPBDECHS").find(message.type) == std::string_view::npos) {
        throw Rejection(state::kProtocolViolation, "the server takes only the messages of queries");
      }
      // A cancel that came too late is not for the next query.
      if (was_ready) key_->used = false;
      if (!skipping_) Handle(message);
      was_ready = message.type == 'S' || (message.type == 'Q' && !skipping_);
      if (was_ready) Ready();
    }
  }

 private:
  Channel::Received Receive() {
    const bool holds = portals_.AnyRunning() || state_.HoldsSnapshot();
    if (!channel_->connection().WaitForBytes(holds ? After(kLongestIdleHold) : Deadline::max())) {
      if (!holds || channel_->connection().HasLeft()) throw Hangup();
      throw Rejection(
          state::kIdleInTransaction,
          "the connection left a cursor or snapshot idle for " + FormatDuration(kLongestIdleHold));
    }
    return channel_->Receive(largest_message_, After(kTimeToSendMessage));
  }

  void Handle(const Channel::Received& message) {
    try {
      if (!message.body) {
        throw Rejection(
            state::kLimitExceeded,
            "the request is larger than " + FormatSize(static_cast<int64_t>(largest_message_)),
            "send less SQL, or shorter parameters");
      }
      Fields fields(*message.body);
      portals_.StartClock();
      Dispatch(message.type, fields);
      return;
    } catch (const Rejection& rejection) {
      channel_->Send(ErrorResponse(rejection, "ERROR"));
    } catch (const Error& error) {
      channel_->Send(ErrorResponse(Rejection::Of(error), "ERROR"));
    }
    channel_->Flush();
    state_.NoteFailure();
    skipping_ = message.type != 'Q';
  }

  void Dispatch(char type, Fields& fields) {
    if (type == 'Q') Query(fields.Text());
    if (type == 'P') Parse(fields);
    if (type == 'B') Bind(fields);
    if (type == 'D') Describe(fields);
    if (type == 'E') Execute(fields);
    if (type == 'C') Close(fields);
    if (type == 'H') channel_->Flush();
  }

  void Ready() {
    skipping_ = false;
    if (state_.status() == 'I') portals_.EndTransaction();
    for (auto& [name, value] : state_.settings().Reported()) {
      if (const auto told = told_.find(name); told != told_.end() && told->second == value)
        continue;
      channel_->Send(Message('S').Text(name).Text(value).Finish());
      told_[name] = value;
    }
    channel_->Send(Message('Z').Bytes(std::string(1, state_.status())).Finish());
    channel_->Flush();
  }

  void Query(const std::string& script) {
    std::vector<std::string> statements = SplitStatements(script);
    if (statements.empty()) statements.emplace_back();
    for (const std::string& sql : statements) {
      const auto statement = std::make_shared<Statement>(ReadCommand(sql));
      state_.Admit(statement->command);
      portals_.StartClock();
      portals_.Open("", {.statement = statement});
      channel_->Send(portals_.Describe(portals_.PortalNamed("")));
      portals_.Execute("", INT64_MAX);
    }
  }

  void Parse(Fields& fields) {
    const std::string name = fields.Text();
    const std::vector<std::string> statements = SplitStatements(fields.Text());
    if (statements.size() > 1) {
      throw Rejection(state::kSyntax, "cannot insert multiple commands into a prepared statement");
    }
    Statement statement = {.command = ReadCommand(statements.empty() ? "" : statements[0])};
    state_.Admit(statement.command);
    std::vector<uint32_t>& types = statement.declared_types;
    types.resize(fields.Int16());
    for (uint32_t& type : types) type = fields.Int32();
    std::ranges::replace(types, kUnknownType, 0U);
    types.resize(std::max(types.size(), CountParameters(statement.command.sql)));
    portals_.Prepare(name, std::move(statement));
    channel_->Send(Message('1').Finish());
  }

  void Bind(Fields& fields) {
    const std::string name = fields.Text();
    Portal portal = {.statement = portals_.StatementNamed(fields.Text())};
    const Statement& statement = *portal.statement;
    state_.Admit(statement.command);
    const std::vector<bool> formats = fields.Formats();
    const size_t count = fields.Int16();
    if (count != statement.declared_types.size() ||
        (formats.size() > 1 && formats.size() != count)) {
      throw Rejection(state::kProtocolViolation,
                      fmt::format("the statement takes {} parameters, and {} were sent",
                                  statement.declared_types.size(), count));
    }
    std::vector<uint32_t> found_types = statement.told_types;
    for (size_t i = 0, used = CountParameters(statement.command.sql); i < count; ++i) {
      const std::optional<std::string_view> value = fields.Value();
      const bool binary = IsBinary(formats, i);
      uint32_t type = statement.declared_types[i];
      if (type == 0 && (value ? NeedsType(*value, binary) : !found_types.empty())) {
        if (found_types.empty()) found_types = portals_.Describe(statement).parameter_types;
        type = found_types[i];
      }
      if (i < used) portal.parameters.positional.push_back(ReadParameter(type, value, binary));
    }
    portal.formats = fields.Formats();
    portals_.Open(name, std::move(portal));
    channel_->Send(Message('2').Finish());
  }

  void Describe(Fields& fields) {
    const bool of_statement = fields.Bytes(1) == "S";
    const std::string name = fields.Text();
    std::string rows;
    if (of_statement) {
      Statement& statement = *portals_.StatementNamed(name);
      state_.Admit(statement.command);
      Description description = portals_.Describe(statement);
      Message types('t');
      types.Int16(static_cast<int>(description.parameter_types.size()));
      for (const uint32_t type : description.parameter_types) types.Int32(type);
      channel_->Send(types.Finish());
      statement.told_types = std::move(description.parameter_types);
      rows = statement.told_rows = std::move(description.row_description);
    } else {
      Portal& portal = portals_.PortalNamed(name);
      state_.Admit(portal.statement->command);
      rows = portals_.Describe(portal);
    }
    channel_->Send(rows.empty() ? Message('n').Finish() : rows);
  }

  void Execute(Fields& fields) {
    const std::string name = fields.Text();
    const int32_t limit = fields.Int32();
    portals_.Execute(name, limit > 0 ? limit : INT64_MAX);
  }

  void Close(Fields& fields) {
    const bool of_statement = fields.Bytes(1) == "S";
    const std::string name = fields.Text();
    of_statement ? portals_.CloseStatement(name) : portals_.ClosePortal(name);
    channel_->Send(Message('3').Finish());
  }

  Channel* channel_;
  CancelKeys::Key* key_;
  size_t largest_message_;
  SessionState state_;
  Portals portals_;
  bool skipping_ = false;                    // After an error, until the next Sync.
  std::map<std::string, std::string> told_;  // The settings as the client knows them.
};

}  // namespace

void Converse(QueryService& service, Channel& channel, CancelKeys::Key& key,
              const StartupSettings& startup) {
  Conversation(service, channel, key, startup).Run();
}

}  // namespace tarn::pgwire
