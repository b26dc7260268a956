#include "connectors/files/file_source.h"

#include <utility>

#include "connectors/files/listing_reader.h"
#include "connectors/files/pattern.h"

namespace tarn::files {
namespace {

class Files final : public Source {
 public:
  Files(std::string pattern, const Resources& resources)
      : pattern_(std::move(pattern)), resources_(resources) {}

  std::vector<SourceTable> ListTables() override { return {{.name = TableNameOf(pattern_)}}; }

  std::unique_ptr<TableReader> OpenTable(const ReadRequest& request) override {
    if (!request.query.empty()) {
      throw Error(ErrorKind::kUsage, "files take no --query")
          .WithHint("sync them as they are, and put the SQL in a view: `tarn view create`");
    }
    return ReadListing(ListFiles(pattern_, request.format, resources_), request, resources_,
                       losses_);
  }

 private:
  std::string pattern_;
  Resources resources_;
  Losses losses_ = {
      .most = 4,
      .hint = "have its writer use another ending, and rename the file once it is whole"};
};

}  // namespace

std::unique_ptr<Source> OpenFiles(const std::string& pattern, const Resources& resources) {
  CheckBase(pattern);
  return std::make_unique<Files>(pattern, resources);
}

}  // namespace tarn::files
