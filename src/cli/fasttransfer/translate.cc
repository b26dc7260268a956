#include "cli/fasttransfer/translate.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/resources.h"
#include "base/text.h"
#include "cli/fasttransfer/addresses.h"
#include "cli/fasttransfer/flags.h"
#include "cli/script_file.h"
#include "sql/tokens.h"

namespace tarn::fasttransfer {
namespace {

std::string TableSql(const std::string& schema, const std::string& table) {
  return (schema.empty() ? "" : QuoteName(Unquote(schema)) + ".") + QuoteName(Unquote(table));
}

// The key need not be in the query's output, so the condition joins the query's own WHERE.
std::string WithCondition(const std::string& query, const std::string& condition) {
  const std::vector<Token> tokens = Tokenize(query);
  const auto offset = [&](size_t i) {
    return i < tokens.size() ? static_cast<size_t>(tokens[i].text.data() - query.data())
                             : query.size();
  };
  const auto find = [&](std::initializer_list<std::string_view> keywords, size_t from) {
    for (; from < tokens.size(); ++from) {
      const bool is_name = from > 0 && (tokens[from - 1].Is(".") || tokens[from - 1].Is("as"));
      const bool is_aggregate = from > 0 && tokens[from - 1].Is("within");
      const auto matches = [&](std::string_view keyword) { return tokens[from].Is(keyword); };
      if (tokens[from].depth == 0 && !is_name && !is_aggregate &&
          std::ranges::any_of(keywords, matches))
        break;
    }
    return from;
  };
  const size_t select = find({"select", "from"}, 0);
  const size_t where = find({"where"}, select);
  // A union has several, and a PIVOT none.
  if (select == tokens.size() || find({"union", "intersect", "except"}, select) < tokens.size())
    return fmt::format("SELECT * FROM ({}\n) WHERE {}", query, condition);
  const size_t end =
      offset(find({"group", "having", "window", "qualify", "order", "limit", "offset"}, select));
  if (where == tokens.size())
    return fmt::format("{}\nWHERE {} {}", query.substr(0, end), condition, query.substr(end));
  const size_t start = offset(where + 1);
  return fmt::format("{}({}\n) AND {} {}", query.substr(0, start), query.substr(start, end - start),
                     condition, query.substr(end));
}

std::string QuerySql(const Flags& flags, const std::string& method) {
  if (flags.Has("query")) flags.Refuse("fileinput", "--query is given too");
  std::string sql = flags.Get("query");
  if (flags.Has("fileinput")) {
    sql = ReadScript(LocalPath(flags.Get("fileinput")));
  } else if (!flags.Has("query")) {
    sql = "SELECT * FROM " +
          TableSql(flags.Get("sourceschema"), flags.Need("sourcetable", "without --query, it"));
  }
  Words statements = SplitStatements(sql);
  if (statements.empty()) throw Refusal("--query or --fileinput holds no SQL");
  if (method == "datadriven" && flags.Has("datadrivenquery")) {
    const Words listing = SplitStatements(flags.Get("datadrivenquery"));
    if (listing.size() != 1) throw Refusal("--datadrivenquery must be one query");
    // FastTransfer writes the values into SQL, where they take the key's type.
    statements.back() = WithCondition(
        statements.back(),
        fmt::format("EXISTS (SELECT 1 FROM (SELECT #1 AS tarn_key FROM ({0}\n)) WHERE "
                    "cast_to_type(tarn_key, ({1})) IS NOT DISTINCT FROM ({1}))",
                    listing[0], flags.Get("distributekeycolumn")));
  }
  return Join(statements, "\n;\n");
}

int Streams(const Flags& flags, const std::string& method) {
  constexpr int kMostDegree = 1024;
  const int degree = flags.Number("degree", -4, -kMostDegree, kMostDegree);
  const int cores = Resources::OfThisMachine().threads;
  // A file has no partitions of its own, and FastTransfer then runs as with None.
  if (method == "none" || method == "dbpartition") return 1;
  flags.Need("distributekeycolumn", "--method " + flags.Get("method"));
  if (degree < 0) return std::max(1, cores / -degree);
  return degree == 0 || degree > 2 * cores ? cores : degree;
}

}  // namespace

std::optional<Words> Translate(std::span<const std::string> words) {
  if (std::ranges::none_of(words, NamesSourceOrTarget)) return std::nullopt;

  const Flags flags(words);
  flags.Need("sourceconnectiontype");
  flags.Choice("sourceconnectiontype", {"duckdb", "duckdbstream"});
  flags.Refuse("sourcedsn", "tarn has no ODBC");
  flags.Refuse("sourceprovider", "tarn has no OLE DB");
  flags.Refuse("settingsfile", "tarn keeps no logs; redirect its output, or use --json");
  flags.Number("batchsize", 1, 1, INT32_MAX);
  const std::string method = flags.Choice("method", {"None", "DataDriven", "Random", "RangeId",
                                                     "Ntile", "Timepartition", "DBPartition"});
  Words ordinary = {
      "--to=" + TargetAddress(flags),
      "--table=" + TableSql(flags.Need("targetschema"), flags.Need("targettable")),
      "--no-create",
      "--mode=" + flags.Choice("loadmode", {"Append", "Truncate"}),
      flags.Choice("mapmethod", {"Position", "Name"}) == "name" ? "--map=common" : "--map=position",
      fmt::format("--streams={}", Streams(flags, method))};
  if (const std::string source = DuckDbFile(flags, "source"); source != ":memory:")
    ordinary.push_back("--database=" + source);
  const std::string level =
      flags.Choice("loglevel", {"information", "verbose", "debug", "warning", "error"});
  if (level == "warning" || level == "error") ordinary.emplace_back("--quiet");
  ordinary.insert(ordinary.end(), flags.ordinary().begin(), flags.ordinary().end());
  ordinary.push_back("\n" + QuerySql(flags, method));
  return ordinary;
}

}  // namespace tarn::fasttransfer
