#include "serve/postgres/postgres_port.h"

#include <fmt/format.h>

#include <optional>

#include "serve/net/listener.h"
#include "serve/postgres/cancel_keys.h"
#include "serve/postgres/conversation.h"
#include "serve/postgres/scram.h"
#include "serve/postgres/wire.h"

namespace tarn {

using namespace pgwire;

namespace {

constexpr auto kTimeToLogIn = std::chrono::seconds(10);
constexpr size_t kLongestGreeting = 10'000;
constexpr int kMajorVersion = 3;
// These stand where a version would.
constexpr int32_t kCancelRequest = 80877102;
constexpr int32_t kTlsRequest = 80877103;
constexpr int32_t kGssRequest = 80877104;

// Reads the settings of a StartupMessage, and turns down what is newer than version 3.0.
StartupSettings ReadSettings(Channel& channel, int32_t version, Fields& fields) {
  if (version >> 16 != kMajorVersion) {
    throw Rejection(state::kNotSupported, "the server speaks version 3.0 of PostgreSQL's protocol");
  }
  StartupSettings settings;
  std::vector<std::string> extensions;
  for (std::string name = fields.Text(); !name.empty(); name = fields.Text()) {
    std::string value = fields.Text();
    if (name.starts_with("_pq_.")) {
      extensions.push_back(name);
    } else {
      settings[name] = std::move(value);
    }
  }
  if (version != kMajorVersion << 16 || !extensions.empty()) {
    Message answer('v');
    answer.Int32(kMajorVersion << 16).Int32(std::ssize(extensions));
    for (const std::string& name : extensions) answer.Text(name);
    channel.Send(answer.Finish());
  }
  return settings;
}

}  // namespace

class PostgresPort::Door {
 public:
  Door(QueryService& service, const PostgresPortOptions& options)
      : service_(&service),
        most_connections_(options.most_connections),
        tls_(options.tls),
        scram_(options.token),
        listener_(options.endpoint, options.most_connections,
                  [this](Connection& connection, bool admitted) { Serve(connection, admitted); }) {}

  const Listener& listener() const { return listener_; }

 private:
  void Serve(Connection& connection, bool admitted) {
    Channel channel(connection);
    try {
      const Deadline deadline = After(kTimeToLogIn);
      const std::optional<StartupSettings> settings = Greet(channel, deadline);
      if (!settings) return;
      if (tls_ && connection.tls() == nullptr) {
        throw Rejection(state::kInvalidAuthorization, "the server requires TLS",
                        "connect with sslmode=verify-full or sslmode=require");
      }
      if (!admitted) {
        throw Rejection(state::kTooManyConnections,
                        fmt::format("too many connections: the limit is {}", most_connections_),
                        "close some, or raise the server's --max-connections");
      }
      scram_.Authenticate(channel, deadline);
      channel.Send(Message('R').Int32(0).Finish());
      CancelKeys::Key key(keys_);
      Converse(*service_, channel, key, *settings);
    } catch (const Rejection& rejection) {
      channel.Send(ErrorResponse(rejection, "FATAL"));
      channel.Flush();
    }
  }

  // Nullopt if the client came to cancel a query, which it may do without TLS and past the limit.
  std::optional<StartupSettings> Greet(Channel& channel, Deadline deadline) {
    for (Connection& connection = channel.connection();;) {
      const std::optional<std::string> body = channel.ReceiveBody(kLongestGreeting, deadline);
      if (!body) throw Rejection(state::kLimitExceeded, "the first message is too long");
      Fields fields(*body);
      const int32_t code = fields.Int32();
      if (code == kCancelRequest) {
        const int32_t process = fields.Int32();
        keys_.Use(process, fields.Bytes(4));
        return std::nullopt;
      }
      if (code != kTlsRequest && code != kGssRequest) return ReadSettings(channel, code, fields);
      const bool agreed = code == kTlsRequest && tls_ && connection.tls() == nullptr;
      channel.Send(agreed ? "S" : "N");
      channel.Flush();
      if (agreed && !connection.StartTls(*tls_, deadline)) throw Hangup();
    }
  }

  QueryService* service_;
  int most_connections_;
  const TlsContext* tls_;
  Scram scram_;
  CancelKeys keys_;
  Listener listener_;  // Last, since its threads use the rest.
};

PostgresPort::PostgresPort(QueryService& service, const PostgresPortOptions& options)
    : door_(std::make_unique<Door>(service, options)) {}

PostgresPort::~PostgresPort() = default;

int PostgresPort::port() const { return door_->listener().port(); }

int PostgresPort::connections() const { return door_->listener().connections(); }

}  // namespace tarn
