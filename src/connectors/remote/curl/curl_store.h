#pragma once

#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "base/error.h"
#include "connectors/remote/curl/curl_pool.h"
#include "connectors/remote/store.h"
#include "connectors/url.h"

namespace tarn {

// What the stores of FTP and SFTP share. They differ in how they log in and word a command.
class CurlStore : public Store {
 public:
  int streams() const override;
  bool writes_whole() const override { return false; }

  std::vector<std::string> List(const std::string& folder) override;
  std::optional<int64_t> Size(const std::string& path) override;
  bool Read(const std::string& path, const Sink& sink) override;
  void Write(const std::string& path, std::string_view bytes) override;
  void Upload(const std::string& path, const std::string& local_path,
              const OnSent& on_sent) override;
  Renamed Rename(const std::string& from, const std::string& to) override;
  void Remove(const std::string& path) override;
  void RemoveFolder(const std::string& folder) override;

 protected:
  enum class Verb : uint8_t { kMakeFolder, kRemoveFolder, kRemove, kRename };

  // `address` is canonical.
  CurlStore(const std::string& address, const StoreOptions& options);

  // Sets a handle's options for the login. The password is set already.
  virtual void Prepare(CURL* handle) const = 0;
  // Where the server keeps a path of this store.
  virtual std::string ServerPath(const std::string& path) = 0;
  virtual std::string UrlOf(const std::string& server_path) const = 0;
  // Only kRename has a `to`. The failure of kMakeFolder must not end a request.
  virtual std::vector<std::string> Commands(Verb verb, const std::string& server_path,
                                            const std::string& to) const = 0;
  // Whether libcurl reports a file that the server could not finish.
  virtual bool confirms_writes() const { return true; }
  // What to do about a failure, if this protocol knows.
  virtual std::string HintFor(const CurlOutcome& outcome) const = 0;

  // With its secrets.
  const Url& url() const { return url_; }
  // "ftp://user@host:21/" and then `path`, encoded.
  std::string UrlAt(std::string_view scheme, std::string_view path) const;
  CurlOutcome Perform(const CurlRequest& request) { return pool_.Perform(request); }
  Error Failure(std::string_view action, const std::string& path, const CurlOutcome& outcome) const;

 private:
  void PrepareLogin(CURL* handle) const;
  CurlOutcome Command(Verb verb, const std::string& path);
  // Makes the folders above `path` as part of the request.
  CurlOutcome PerformInFolder(const std::string& path, const CurlRequest& request);
  void Send(const std::string& path, CurlRequest request);

  Url url_;
  CurlPool pool_;
  std::mutex mutex_;
  std::set<std::string> folders_;  // Server paths of those that are known to exist.
};

}  // namespace tarn
