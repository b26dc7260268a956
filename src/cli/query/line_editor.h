#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tarn {

// Reads lines from the terminal through libedit, which only a shell loads. The history is kept in
// the user's private folder. A process may have one editor at a time.
class LineEditor {
 public:
  // Gives the words that Tab may turn `prefix` into, which ends `line`.
  using Completer =
      std::function<std::vector<std::string>(std::string_view line, std::string_view prefix)>;

  explicit LineEditor(Completer complete);
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;
  ~LineEditor();

  // A line with its line break, or nullopt at the end of input. Ctrl-C gives an empty text.
  std::optional<std::string> Read(const std::string& prompt);
  void Remember(const std::string& entry);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tarn
