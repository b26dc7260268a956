#include "connectors/remote/curl/curl_store.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/file.h"
#include "connectors/credentials.h"

namespace tarn {
namespace {

// Shared hosts seldom let one user have more than eight.
constexpr int kStreams = 4;

bool Failed(const CurlOutcome& outcome) {
  return outcome.code != CURLE_OK || (!outcome.reply.empty() && outcome.reply[0] >= '4');
}

// Whether the same request may succeed later.
bool MayPass(const CurlOutcome& outcome, bool reached_before) {
  const auto says = [&](const char* words) {
    return outcome.message.find(words) != std::string::npos;
  };
  switch (outcome.code) {
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
      return reached_before;
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
    case CURLE_FTP_CANT_GET_HOST:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_FAILED_INIT:
    case CURLE_SSH:
      return true;
    case CURLE_LOGIN_DENIED:  // Some servers say so when they are full.
      return reached_before || outcome.reply.starts_with('4');
    case CURLE_QUOTE_ERROR:  // Only the words tell SFTP's refusals from a broken connection.
      return !says("denied") && !says("No such") && !says("Operation failed");
    default:
      return outcome.reply.starts_with('4');
  }
}

}  // namespace

CurlStore::CurlStore(const std::string& address, const StoreOptions& options)
    : url_(Url::Parse(address)),
      pool_([this](CURL* handle) { PrepareLogin(handle); }, options.patience) {
  AddTargetSecrets(url_, options.password);
}

int CurlStore::streams() const { return kStreams; }

std::vector<std::string> CurlStore::List(const std::string& folder) {
  std::string text;
  std::string url = UrlOf(ServerPath(folder));
  if (!url.ends_with('/')) url += '/';
  const CurlOutcome outcome =
      Perform({.url = url, .sink = [&](int64_t, std::string_view bytes) { text += bytes; }});
  // FTP's servers say 550 of a missing folder, and some of an empty one.
  if (outcome.code == CURLE_REMOTE_FILE_NOT_FOUND || outcome.reply.starts_with("550")) return {};
  if (outcome.code != CURLE_OK) throw Failure("list", folder, outcome);
  std::erase(text, '\r');
  std::vector<std::string> names;
  for (const auto line : std::views::split(text, '\n')) {
    std::string name = FileName(std::string_view(line.begin(), line.end()));
    if (!name.empty() && name != "." && name != "..") names.push_back(std::move(name));
  }
  return names;
}

std::optional<int64_t> CurlStore::Size(const std::string& path) {
  const CurlOutcome outcome = Perform({.url = UrlOf(ServerPath(path))});
  if (outcome.code == CURLE_REMOTE_FILE_NOT_FOUND) return std::nullopt;
  if (outcome.code != CURLE_OK) throw Failure("look at", path, outcome);
  return outcome.size;
}

bool CurlStore::Read(const std::string& path, const Sink& sink) {
  const CurlOutcome outcome = Perform({.url = UrlOf(ServerPath(path)), .sink = sink});
  if (outcome.code == CURLE_REMOTE_FILE_NOT_FOUND) return false;
  if (outcome.code != CURLE_OK) throw Failure("read", path, outcome);
  return true;
}

void CurlStore::Write(const std::string& path, std::string_view bytes) {
  const auto source = [&](int64_t offset, std::span<char> buffer) {
    bytes.copy(buffer.data(), buffer.size(), offset);
  };
  Send(path, {.source = source, .size = std::ssize(bytes)});
}

void CurlStore::Upload(const std::string& path, const std::string& local_path,
                       const OnSent& on_sent) {
  const File file = File::Open(local_path, O_RDONLY);
  const auto source = [&](int64_t offset, std::span<char> buffer) {
    file.ReadExactly(offset, buffer);
  };
  Send(path, {.source = source, .size = file.Size(), .on_sent = on_sent});
}

Store::Renamed CurlStore::Rename(const std::string& from, const std::string& to) {
  const CurlOutcome outcome = PerformInFolder(
      to,
      {.url = UrlOf("/"), .commands = Commands(Verb::kRename, ServerPath(from), ServerPath(to))});
  if (!Failed(outcome)) return Renamed::kDone;
  if (!MayPass(outcome, true)) {
    if (!Size(from)) return Renamed::kMissing;
    if (Size(to)) return Renamed::kRefused;
  }
  throw Failure("move a file to", to, outcome);
}

void CurlStore::Remove(const std::string& path) {
  const CurlOutcome outcome = Command(Verb::kRemove, path);
  // Servers refuse to remove a missing file in the same words as any other.
  if (Failed(outcome) && (MayPass(outcome, true) || Size(path)))
    throw Failure("remove", path, outcome);
}

void CurlStore::RemoveFolder(const std::string& folder) {
  const CurlOutcome outcome = Command(Verb::kRemoveFolder, folder);
  if (Failed(outcome) && MayPass(outcome, true)) throw Failure("remove", folder, outcome);
  const std::string server_path = ServerPath(folder);
  const std::scoped_lock lock(mutex_);
  folders_.erase(server_path);
}

std::string CurlStore::UrlAt(std::string_view scheme, std::string_view path) const {
  // libcurl reads ~/.netrc for a user in the URL, and not for one in an option.
  return Url{.scheme = std::string(scheme),
             .user = url_.user,
             .hosts = url_.hosts,
             .database = std::string(path)}
             .ToText() +
         (path.empty() ? "/" : "");
}

Error CurlStore::Failure(std::string_view action, const std::string& path,
                         const CurlOutcome& outcome) const {
  const bool is_refusal = !outcome.reply.empty() && outcome.reply[0] >= '4';
  const bool echoes = url_.Password() && outcome.code == CURLE_LOGIN_DENIED &&
                      outcome.reply.find(*url_.Password()) != std::string::npos;
  const std::string place =
      Url{.scheme = url_.scheme, .user = url_.user, .hosts = url_.hosts, .database = url_.database}
          .ToText();
  const bool may_pass = MayPass(outcome, pool_.reached());
  std::string hint = HintFor(outcome);
  if (hint.empty() && !pool_.reached()) hint = "check the host and the port";
  if (hint.empty()) {
    hint = may_pass ? "check the server, its free space and the link, then run the command again"
                    : "check that this user may write there, and has space left";
  }
  return Error(may_pass ? ErrorKind::kDropped : ErrorKind::kSource,
               fmt::format("cannot {} {}: {}", pool_.reached() ? action : "connect to",
                           pool_.reached() ? JoinPath(place, path) : place,
                           is_refusal && !echoes ? outcome.reply : outcome.message))
      .WithHint(hint);
}

void CurlStore::PrepareLogin(CURL* handle) const {
  // Through the proxy that the environment names, libcurl would speak HTTP in FTP's place.
  SetCurlOption(handle, CURLOPT_PROXY, "");
  if (const std::optional<std::string> password = url_.Password()) {
    SetCurlOption(handle, CURLOPT_PASSWORD, password->c_str());
  } else {
    SetCurlOption(handle, CURLOPT_NETRC, static_cast<long>(CURL_NETRC_OPTIONAL));
  }
  Prepare(handle);
}

CurlOutcome CurlStore::Command(Verb verb, const std::string& path) {
  return Perform({.url = UrlOf("/"), .commands = Commands(verb, ServerPath(path), "")});
}

CurlOutcome CurlStore::PerformInFolder(const std::string& path, const CurlRequest& request) {
  std::vector<std::string> above;
  for (std::string folder = ParentPath(ServerPath(path)); folder.size() > 1;
       folder = ParentPath(folder))
    above.push_back(folder);
  // Another host may remove a folder that it has left empty, so a refusal earns a second try.
  for (bool is_second = false;; is_second = true) {
    CurlRequest whole = request;
    std::unique_lock lock(mutex_);
    for (const std::string& folder : above) {
      if (!is_second && folders_.contains(folder)) break;
      whole.commands.insert(whole.commands.begin(), Commands(Verb::kMakeFolder, folder, "")[0]);
    }
    lock.unlock();
    CurlOutcome outcome = Perform(whole);
    lock.lock();
    if (!Failed(outcome)) folders_.insert(above.begin(), above.end());
    if (!Failed(outcome) || is_second || MayPass(outcome, true)) return outcome;
  }
}

void CurlStore::Send(const std::string& path, CurlRequest request) {
  request.url = UrlOf(ServerPath(path));
  CurlOutcome outcome = PerformInFolder(path, request);
  // ProFTPD, for one, does not overwrite what a broken try has left unless it is told to.
  if (outcome.reply.starts_with('5') && outcome.code == CURLE_UPLOAD_FAILED && Size(path)) {
    Remove(path);
    outcome = PerformInFolder(path, request);
  }
  if (!Failed(outcome) && !confirms_writes() && Size(path) != request.size)
    outcome = {.code = CURLE_PARTIAL_FILE, .message = "the server did not keep all of it"};
  if (Failed(outcome)) throw Failure("write", path, outcome);
}

}  // namespace tarn
