#include "sync/spread/spread.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>

#include "base/daemon.h"
#include "base/hash.h"
#include "base/text.h"
#include "base/units.h"
#include "catalog/catalog_writer.h"
#include "connectors/range_sums.h"
#include "sync/tracking/shard_change.h"

namespace tarn {
namespace {

// Of the source. It bounds what a failed attempt wastes, and the disk that one needs. Smaller parts
// would have smaller row groups, which the merge could not copy as they are.
constexpr int64_t kMostPartBytes = int64_t{8} << 30;
constexpr size_t kMostNotes = 20;

SharedState Share(TableReader& reader) {
  auto* const sharing = dynamic_cast<SharingReader*>(&reader);
  if (sharing == nullptr) throw CannotSpread();
  if (std::optional<SharedState> state = sharing->Share()) return std::move(*state);
  throw Error(ErrorKind::kUsage,
              "a query, a view, or a table that shows only some rows cannot be read in parts")
      .WithHint("sync its tables and transform them with `tarn view`, or sync it on one machine");
}

// A lake's copy has its UUID, but not its path.
std::string FolderFor(Lake& lake, const std::string& table) {
  return "/tarn-" +
         WideHash(lake.catalog().Uuid() + lake.paths().root() + '\0' + Lowercase(table)).ToHex();
}

// Parts of about equal work.
std::vector<size_t> Divide(std::span<const Slice> slices, size_t wanted) {
  int64_t total = 0;
  for (const Slice& slice : slices) total += slice.work;
  const size_t parts = std::max<size_t>(wanted, (total + kMostPartBytes - 1) / kMostPartBytes);
  const double share = static_cast<double>(total) / static_cast<double>(parts);
  std::vector<size_t> bounds = {0};
  int64_t done = slices[0].work;
  for (size_t i = 1; i < slices.size(); done += slices[i++].work) {
    const int64_t middle = done + (slices[i].work / 2);
    if (static_cast<double>(middle) > share * static_cast<double>(bounds.size()))
      bounds.push_back(i);
  }
  bounds.push_back(slices.size());
  return bounds;
}

}  // namespace

Error CannotSpread() {
  return Error(ErrorKind::kUsage, "this source cannot share one snapshot between machines")
      .WithHint("only PostgreSQL can; sync it on one machine, without --staging");
}

Spread::Spread(Lake& lake, HeldTable& table, Blueprint& blueprint, TableReader& reader)
    : lake_(lake),
      table_(table),
      blueprint_(blueprint),
      crew_(*blueprint.crew()),
      state_(Share(reader)),
      meaning_(MeaningOf(reader)),
      staging_(crew_.staging + FolderFor(lake, table.name()), lake.resources()) {
  staging_.Clear();
}

Spread::~Spread() {
  if (!is_open_) return;
  try {
    const InterruptShield shield;
    staging_.Clear();
  } catch (const std::exception&) {
    return;  // The table's next spread sync tries again.
  }
}

SpreadPlan Spread::MakePlan(const ShardCheckpoint& shard) {
  is_open_ = true;
  SpreadPlan plan = {.staging = staging_.address(),
                     .job = staging_.Open(),
                     .definition = blueprint_.definition(),
                     .checkpoint = {.first_day = blueprint_.checkpoint().first_day},
                     .layout = blueprint_.layout(),
                     .token = state_.token,
                     .bounds = Divide(state_.slices, crew_.parts)};
  plan.definition.sources.clear();
  plan.checkpoint.shards[shard.shard.Id()] = {
      .shard = shard.shard, .columns = shard.columns, .meaning = meaning_};
  return plan;
}

std::vector<Receipt> Spread::AwaitReceipts(const SpreadPlan& plan) const {
  const size_t parts = plan.bounds.size() - 1;
  lake_.progress().Begin(table_.name() + ": waiting for parts", static_cast<int64_t>(parts));
  crew_.ask(table_.name(), parts, plan.ToJson());
  std::vector<Receipt> receipts(parts);
  for (size_t missing = parts; missing > 0;) {
    const std::optional<std::string> text = crew_.next_receipt();
    if (!text) {
      throw Error(ErrorKind::kSource,
                  fmt::format("the job ended without {} of its {} parts", missing, parts))
          .WithHint("nothing was committed; see why its tasks failed, and run it again");
    }
    Receipt receipt = Receipt::FromJson(*text);
    if (receipt.job != plan.job || receipt.part >= parts || !receipts[receipt.part].job.empty())
      continue;
    receipts[receipt.part] = std::move(receipt);
    lake_.progress().Advance(1, 0);
    --missing;
  }
  return receipts;
}

Part Spread::Read(const ShardCheckpoint& shard, const FileFormat& format, PartitionFolders& folders,
                  Rejects& rejects) {
  const std::vector<Receipt> receipts = AwaitReceipts(MakePlan(shard));
  blueprint_.readers().Close();

  lake_.progress().Begin(table_.name() + ": fetching parts", std::ssize(receipts));
  Part all = {.notes = {"read in " + FormatCount(std::ssize(receipts), "part")}};
  RangeSums ranges(MostRanges(lake_.resources()));
  int64_t notes_left_out = 0;
  for (const Receipt& receipt : receipts) {
    Part part = FetchPart(staging_, receipt, table_.stage(), format, folders);
    for (DataFile& file : part.files) {
      file.shard = shard.shard.Id();
      all.files.push_back(std::move(file));
    }
    ranges.Add(std::move(part.ranges));
    rejects.Add(std::move(part.bad_rows));
    for (const std::string& note : part.notes) {
      if (all.notes.size() > kMostNotes) {
        ++notes_left_out;
      } else {
        all.notes.push_back(fmt::format("part {}: {}", receipt.part, note));
      }
    }
    lake_.progress().Advance(1, 0);
  }
  if (notes_left_out > 0)
    all.notes.push_back(FormatCount(notes_left_out, "more note") + " of that kind");
  all.ranges = ranges.Take();

  // All the reading would be a high price for an object that will not go.
  is_open_ = false;
  try {
    staging_.Clear();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kInterrupted) throw;
    all.notes.push_back(fmt::format("'{}' was not cleared: {}", staging_.address(), error.what()));
  }
  return all;
}

}  // namespace tarn
