#include "serve/http/page_routes.h"

// Declares `symbol` as the text of a file that `./dev page` has left in TARN_PAGE_FOLDER.
#define TARN_EMBED(symbol, file)                                                \
  asm(".pushsection .rodata\n" #symbol ": .incbin \"" TARN_PAGE_FOLDER "/" file \
      "\"\n"                                                                    \
      ".byte 0\n.popsection");                                                  \
  extern "C"                                                                    \
      [[gnu::visibility("hidden")]] const char symbol[]  // NOLINT(bugprone-macro-parentheses)

TARN_EMBED(kPageHtml, "index.html");
TARN_EMBED(kPageScript, "main.js");
TARN_EMBED(kPageStyle, "style.css");
TARN_EMBED(kPageIcon, "icon.svg");
TARN_EMBED(kPageLicenses, "licenses.txt");

namespace tarn {
namespace {

HttpRoute FileRoute(const char* path, std::string_view type, const char* text) {
  return {
      .method = "GET",
      .path = path,
      .handle = [=](const HttpRequest&) { return HttpReply{.content_type = type, .body = text}; },
      .needs_token = false};
}

}  // namespace

std::vector<HttpRoute> PageRoutes() {
  return {FileRoute("/", "text/html; charset=utf-8", kPageHtml),
          FileRoute("/main.js", "text/javascript; charset=utf-8", kPageScript),
          FileRoute("/style.css", "text/css; charset=utf-8", kPageStyle),
          FileRoute("/icon.svg", "image/svg+xml", kPageIcon),
          FileRoute("/licenses.txt", "text/plain; charset=utf-8", kPageLicenses)};
}

}  // namespace tarn
