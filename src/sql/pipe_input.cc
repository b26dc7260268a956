#include "sql/pipe_input.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>

#include "base/error.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "sql/tokens.h"

namespace tarn {
namespace {

// -1 for any other path.
int DescriptorOf(std::string_view path) {
  int descriptor = path == "/dev/stdin" ? STDIN_FILENO : -1;
  for (const std::string_view folder : {"/dev/fd/", "/proc/self/fd/"}) {
    if (path.starts_with(folder))
      std::from_chars(path.begin() + folder.size(), path.end(), descriptor);
  }
  return descriptor;
}

bool IsInputPipe(int descriptor) {
  struct stat status = {};
  if (descriptor < 0 || fstat(descriptor, &status) != 0) return false;
  // Some callers hand their children sockets for pipes.
  if (S_ISSOCK(status.st_mode)) return descriptor == STDIN_FILENO;
  return S_ISFIFO(status.st_mode) && (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY;
}

}  // namespace

void Spool(int descriptor, const std::string& path) {
  const File copy = File::Temporary(PrivateFolder("spill"));
  std::string buffer(size_t{64} << 10, '\0');
  for (int64_t size = 0;;) {
    ThrowIfInterrupted();
    pollfd input = {.fd = descriptor, .events = POLLIN};
    if (poll(&input, 1, 100) <= 0) continue;
    const ssize_t count = read(descriptor, buffer.data(), buffer.size());
    if (count == 0) break;
    if (count < 0) throw SystemError("read", path, errno);
    copy.WriteAt(size, std::string_view(buffer).substr(0, count));
    size += count;
  }
  if (dup2(copy.descriptor(), descriptor) < 0) throw SystemError("read", path, errno);
}

void SpoolPipes(const std::string& statement) {
  for (const Token& token : Tokenize(statement)) {
    if (token.kind != Token::Kind::kText) continue;
    const std::string path = token.Value();
    if (IsInputPipe(DescriptorOf(path))) Spool(DescriptorOf(path), path);
  }
}

}  // namespace tarn
