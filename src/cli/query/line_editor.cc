#include "cli/query/line_editor.h"

#include <histedit.h>

#include <algorithm>
#include <cerrno>
#include <clocale>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "base/file.h"
#include "base/interrupt.h"
#include "base/shared_library.h"
#include "base/terminal_text.h"
#include "base/text.h"
#include "cli/output.h"

namespace tarn {
namespace {

constexpr int kHistoryEntries = 1000;
constexpr size_t kMostChoicesShown = 60;

struct Libedit {
  SharedLibrary library{"libedit.so.0"};
  decltype(el_init)* init = library.Find<decltype(el_init)>("el_init");
  decltype(el_end)* end = library.Find<decltype(el_end)>("el_end");
  decltype(el_set)* set = library.Find<decltype(el_set)>("el_set");
  decltype(el_get)* get = library.Find<decltype(el_get)>("el_get");
  decltype(el_source)* source = library.Find<decltype(el_source)>("el_source");
  decltype(el_gets)* gets = library.Find<decltype(el_gets)>("el_gets");
  decltype(el_line)* line = library.Find<decltype(el_line)>("el_line");
  decltype(el_insertstr)* insert = library.Find<decltype(el_insertstr)>("el_insertstr");
  decltype(el_deletestr)* erase = library.Find<decltype(el_deletestr)>("el_deletestr");
  decltype(history_init)* new_history = library.Find<decltype(history_init)>("history_init");
  decltype(history_end)* end_history = library.Find<decltype(history_end)>("history_end");
  decltype(history)* use_history = library.Find<decltype(history)>("history");
};

const Libedit& Api() {
  static const Libedit kApi;
  return kApi;
}

bool IsWordPart(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || (c & 0x80) != 0;
}

// The longest start that all of `words` share, in whole characters.
std::string_view CommonStart(const std::vector<std::string>& words) {
  size_t length = words[0].size();
  for (const std::string& word : words) {
    while (!EqualsIgnoringCase(word.substr(0, length), words[0].substr(0, length))) --length;
  }
  while (length > 0 && (words[0][length] & 0xC0) == 0x80) --length;
  return std::string_view(words[0]).substr(0, length);
}

}  // namespace

struct LineEditor::State {
  static State& Of(EditLine* editor) {
    State* state = nullptr;
    Api().get(editor, EL_CLIENTDATA, &state);
    return *state;
  }

  static char* Prompt(EditLine* editor) { return Of(editor).prompt.data(); }

  static unsigned char Complete(EditLine* editor, int /*key*/) try {
    const LineInfo& info = *Api().line(editor);
    const std::string line(info.buffer, info.cursor);
    const std::string prefix(std::find_if_not(line.rbegin(), line.rend(), IsWordPart).base(),
                             line.end());
    // In pasted SQL a tab is only indentation.
    if (prefix.empty() && !line.ends_with('.')) {
      Api().insert(editor, "  ");
      return CC_REFRESH;
    }
    std::vector<std::string> words = Of(editor).complete(line, prefix);
    if (words.empty()) return CC_REFRESH_BEEP;
    const std::string common(CommonStart(words));
    if (words.size() == 1 || common.size() > prefix.size()) {
      const auto characters =
          std::ranges::count_if(prefix, [](char c) { return (c & 0xC0) != 0x80; });
      Api().erase(editor, static_cast<int>(characters));
      Api().insert(editor, common.c_str());
      return CC_REFRESH;
    }
    if (words.size() > kMostChoicesShown) {
      words.resize(kMostChoicesShown);
      words.emplace_back("…");
    }
    WriteMessage("\n" + Printable(Join(words, "  ")) + "\n");
    return CC_REDISPLAY;
  } catch (const std::exception&) {
    return CC_REFRESH_BEEP;
  }

  template <typename... Arguments>
  void UseHistory(int operation, Arguments... arguments) const {
    HistEvent event;
    Api().use_history(entries.get(), &event, operation, arguments...);
  }

  Completer complete;
  std::string prompt;
  std::string history_file = JoinPath(PrivateFolder("shell"), "history");
  std::unique_ptr<History, decltype(history_end)*> entries{Api().new_history(), Api().end_history};
  std::unique_ptr<EditLine, decltype(el_end)*> editor{Api().init("tarn", stdin, stderr, stderr),
                                                      Api().end};
};

LineEditor::LineEditor(Completer complete) {
  // SQL is UTF-8, whatever the locale says.
  (void)std::setlocale(LC_CTYPE, "C.UTF-8");  // NOLINT(concurrency-mt-unsafe)
  state_ = std::make_unique<State>();
  state_->complete = std::move(complete);
  if (!state_->editor || !state_->entries) throw std::bad_alloc();
  state_->UseHistory(H_SETSIZE, kHistoryEntries);
  state_->UseHistory(H_SETUNIQUE, 1);
  state_->UseHistory(H_LOAD, state_->history_file.c_str());
  EditLine* editor = state_->editor.get();
  const auto set = Api().set;
  set(editor, EL_CLIENTDATA, state_.get());
  set(editor, EL_EDITOR, "emacs");
  set(editor, EL_SIGNAL, 1);
  set(editor, EL_PROMPT, State::Prompt);
  set(editor, EL_HIST, Api().use_history, state_->entries.get());
  set(editor, EL_ADDFN, "complete", "Complete a name", State::Complete);
  set(editor, EL_BIND, "^I", "complete", nullptr);
  set(editor, EL_BIND, "^R", "em-inc-search-prev", nullptr);
  set(editor, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  set(editor, EL_BIND, "\\e[3~", "ed-delete-next-char", nullptr);
  Api().source(editor, nullptr);
}

LineEditor::~LineEditor() = default;

std::optional<std::string> LineEditor::Read(const std::string& prompt) {
  state_->prompt = prompt;
  // libedit restores the terminal and passes a signal on. SIGINT then only ends the read.
  (void)std::signal(SIGINT, [](int /*number*/) {});
  (void)std::signal(SIGTERM, SIG_DFL);
  int count = 0;
  const char* line = Api().gets(state_->editor.get(), &count);
  const bool cancelled = count < 0 && errno == EINTR;
  CatchInterrupts();
  if (line != nullptr) return line;
  WriteMessage("\n");
  return cancelled ? std::optional<std::string>("") : std::nullopt;
}

void LineEditor::Remember(const std::string& entry) {
  state_->UseHistory(H_ENTER, entry.c_str());
  state_->UseHistory(H_SAVE, state_->history_file.c_str());
}

}  // namespace tarn
