#include "connectors/remote/curl/sftp_store.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "base/file.h"
#include "connectors/remote/curl/curl_store.h"
#include "connectors/remote/curl/known_hosts.h"
#include "connectors/remote/curl/server_address.h"

namespace tarn {
namespace {

std::string SshFile(std::string_view name) {
  const char* home = std::getenv("HOME");  // NOLINT(concurrency-mt-unsafe)
  return fmt::format("{}/.ssh/{}", home != nullptr ? home : "", name);
}

// libcurl takes one key, and by itself would look only for id_rsa.
std::string KeyFile(const Url& url) {
  if (std::string stated = ParameterOf(url, "key_file"); !stated.empty()) {
    if (access(stated.c_str(), R_OK) != 0) throw SystemError("read the key", stated, errno);
    return stated;
  }
  for (const char* name : {"id_ed25519", "id_ecdsa", "id_rsa"}) {
    if (PathExists(SshFile(name))) return SshFile(name);
  }
  return "";
}

std::vector<std::string> KnownHostsFiles(const Url& url) {
  const std::string stated = ParameterOf(url, "known_hosts_file");
  if (!stated.empty()) return {stated};
  return {SshFile("known_hosts"), "/etc/ssh/ssh_known_hosts"};
}

// libcurl expands no "/~/" in quotes, but the server starts a relative path at the same place.
std::string Quoted(std::string_view server_path) {
  if (server_path == "/~") return ".";
  std::string quoted = "\"";
  for (const char c : server_path.substr(server_path.starts_with("/~/") ? 3 : 0))
    quoted += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
  return quoted + '"';
}

class SftpStore : public CurlStore {
 public:
  SftpStore(const std::string& address, const StoreOptions& options)
      : CurlStore(address, options),
        key_file_(KeyFile(url())),
        known_keys_(File::Temporary(PrivateFolder("ssh"))) {
    known_keys_.WriteAt(0, KnownKeys(url().hosts[0], KnownHostsFiles(url())));
  }

  // Version 3 of SFTP forbids it, and libcurl does not use OpenSSH's extension.
  bool may_rename_over() const override { return false; }

 private:
  // It passes over a failure to close the file, which is when NFS tells of a full disk.
  bool confirms_writes() const override { return false; }

  void Prepare(CURL* handle) const override {
    SetCurlOption(handle, CURLOPT_SSH_KNOWNHOSTS,
                  fmt::format("/proc/self/fd/{}", known_keys_.descriptor()).c_str());
    if (!key_file_.empty()) SetCurlOption(handle, CURLOPT_SSH_PRIVATE_KEYFILE, key_file_.c_str());
    const auto passphrase = url().secrets.find("passphrase");
    const std::optional<std::string> unlock =
        passphrase != url().secrets.end() ? passphrase->second : url().Password();
    if (unlock) SetCurlOption(handle, CURLOPT_KEYPASSWD, unlock->c_str());
    // The server's umask decides whether the group may write, as several users may share a tree.
    SetCurlOption(handle, CURLOPT_NEW_FILE_PERMS, 0664L);
    SetCurlOption(handle, CURLOPT_NEW_DIRECTORY_PERMS, 0775L);
  }

  std::string ServerPath(const std::string& path) override {
    const std::string& root = url().database;
    return JoinPath(root.empty() ? "/~" : JoinPath("/", root.substr(root[0] == '/' ? 1 : 0)), path);
  }

  std::string UrlOf(const std::string& server_path) const override {
    return UrlAt("sftp", server_path.substr(1));
  }

  std::vector<std::string> Commands(Verb verb, const std::string& server_path,
                                    const std::string& to) const override {
    if (verb == Verb::kRename)
      return {fmt::format("rename {} {}", Quoted(server_path), Quoted(to))};
    if (verb == Verb::kRemove) return {"rm " + Quoted(server_path)};
    return {(verb == Verb::kMakeFolder ? "*mkdir " : "rmdir ") + Quoted(server_path)};
  }

  std::string HintFor(const CurlOutcome& outcome) const override {
    if (outcome.code == CURLE_LOGIN_DENIED) {
      return fmt::format(
          "tarn tried {}ssh-agent and {} password; check the user, and name a key with "
          "?key_file=PATH or a password with --password-env",
          key_file_.empty() ? "" : key_file_ + ", ", url().Password() ? "the" : "no");
    }
    if (outcome.code != CURLE_PEER_FAILED_VERIFICATION) return "";
    const Url::Host& host = url().hosts[0];
    const std::string file = KnownHostsFiles(url())[0];
    if (known_keys_.Size() > 0) {
      return fmt::format(
          "the host's key is not the one in {}; someone may be in between, so ask the server's "
          "owner before you replace it",
          file);
    }
    return fmt::format(
        "the host's key is not in {0}; add it with `ssh-keyscan {1}{2} >> {0}`, and compare its "
        "fingerprint with what the server's owner gives",
        file, host.port.empty() ? "" : "-p " + host.port + " ", host.name);
  }

  std::string key_file_;
  File known_keys_;
};

}  // namespace

std::string CanonicalSftpStore(const std::string& address, const std::string& base_folder) {
  if (Url::Parse(address).user.empty()) {
    throw Error(ErrorKind::kUsage, "the URL names no user")
        .WithHint("write sftp://user@host/folder");
  }
  return CanonicalServerFolder(address, base_folder, {"key_file", "known_hosts_file"});
}

std::unique_ptr<Store> OpenSftpStore(const std::string& address, const StoreOptions& options) {
  return std::make_unique<SftpStore>(address, options);
}

}  // namespace tarn
