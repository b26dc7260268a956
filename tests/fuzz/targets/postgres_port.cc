// What clients send to tarn's PostgreSQL port, which these targets run in their own process.
#include "serve/postgres/postgres_port.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <future>

#include "serve/postgres/conversation.h"
#include "serve/postgres/parameter_values.h"
#include "serve/postgres/types.h"
#include "serve/postgres/wire.h"
#include "tests/fuzz/target.h"

namespace tarn::fuzz {
namespace {

using namespace pgwire;

// It is never destroyed, as it holds a SqlSession.
QueryService& Service() {
  static auto* const kService = new QueryService(
      LakePaths(FreshFolder() + "/lake"), {.threads = 1, .memory_bytes = 256 << 20},
      {.time = std::chrono::seconds(1), .cache_bytes = 1 << 20});
  (void)std::signal(SIGPIPE, SIG_IGN);
  return *kService;
}

// Reads until the server is done, or has said more than is worth waiting for, and then closes.
std::string ReadAnswer(int socket) {
  constexpr size_t kEnough = 1 << 20;
  std::string answer;
  std::array<char, 4096> buffer{};
  for (ssize_t size = 0;
       answer.size() < kEnough && (size = read(socket, buffer.data(), buffer.size())) > 0;) {
    answer.append(buffer.data(), size);
  }
  const linger at_once = {.l_onoff = 1};
  setsockopt(socket, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
  close(socket);
  return answer.size() < kEnough ? answer : "";
}

void Send(int socket, std::string_view bytes) { send(socket, bytes.data(), bytes.size(), 0); }

// The bytes are all that a client sends from the start.
const Listed kLogin("port_login", [](std::string_view bytes) {
  static const PostgresPort kPort(Service(), {.token = "a token"});
  const int client = socket(AF_INET, SOCK_STREAM, 0);
  const sockaddr_in address = {
      .sin_family = AF_INET, .sin_port = htons(kPort.port()), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  Require(connect(client, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0,
          "the port still listens");
  Send(client, bytes);
  shutdown(client, SHUT_WR);
  Require(ReadAnswer(client).find(Message('Z').Bytes("I").Finish()) == std::string::npos,
          "nobody gets in without the token");
});

// The bytes are a client's options, and then its messages without their lengths.
const Listed kMessages("port_messages", [](std::string_view bytes) {
  Input input(bytes);
  const StartupSettings startup = {{"user", "ann"}, {"options", std::string(input.Piece())}};
  std::string messages;
  while (!input.rest().empty()) {
    const std::string_view piece = input.Piece();
    if (!piece.empty()) messages += Message(piece[0]).Bytes(piece.substr(1)).Finish();
  }
  std::array<int, 2> sockets{};
  Require(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets.data()) == 0, "there are sockets");
  const auto [server, client] = sockets;
  fcntl(server, F_SETFL, O_NONBLOCK);
  Send(client, messages + Message('S').Finish() + Message('X').Finish());
  std::future<std::string> answer = std::async(std::launch::async, ReadAnswer, client);
  try {
    static CancelKeys keys;
    CancelKeys::Key key(keys);
    Connection connection(server);
    Channel channel(connection);
    Converse(Service(), channel, key, startup);
  } catch (const Rejection&) {
  } catch (const Hangup&) {
  }
  close(server);
  const std::string said = answer.get();
  for (std::string_view rest = said; !rest.empty();) {
    Require(std::string_view("123CDEIKSTZnst").find(TakeMessage(rest)[0]) != std::string::npos,
            "the server sends whole messages");
  }
});

// The bytes choose a type and a form, and then are a value.
const Listed kParameters("port_parameters", [](std::string_view bytes) {
  Input input(bytes);
  const Type& type = input.OneOf(Types());
  const uint8_t form = input.Byte();
  try {
    const ParameterValue value =
        ReadParameter((form & 2) != 0 ? type.array_oid : type.oid, input.rest(), (form & 1) != 0);
    if (!value.is_sql) return;
    for (const Token& token : Tokenize(value.text)) {
      const bool is_own =
          token.kind == Token::Kind::kWord ||
          (token.kind == Token::Kind::kMark && token.text.find_first_of("()[],") == 0);
      Require(is_own || token.kind == Token::Kind::kText, "a client's text stays in its quotes");
    }
  } catch (const Rejection&) {
  }
});

}  // namespace
}  // namespace tarn::fuzz
