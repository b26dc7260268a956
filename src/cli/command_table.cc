#include "cli/command_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "base/text.h"
#include "base/time_text.h"
#include "base/units.h"
#include "cli/option_values.h"
#include "cli/snapshot_argument.h"
#include "serve/net/endpoint.h"

namespace tarn {
namespace {

using enum OptionKind;
using enum OptionScope;

void IsThreads(std::string_view text) { ParseThreads(text); }
void IsLimit(std::string_view text) { ParseLimit(text); }
void IsParts(std::string_view text) { ParseParts(text); }
void IsNumber(std::string_view text) { ParseNumber(text); }
void IsRetries(std::string_view text) { ParseRetries(text); }
void IsEndpoint(std::string_view text) { Endpoint::Parse(text); }
void IsMemory(std::string_view text) { ParseMemory(text); }
void IsDuration(std::string_view text) { ParseDuration(text); }
void IsSnapshot(std::string_view text) { SnapshotArgument::Parse(text); }
void IsConstant(std::string_view text) { ParseConstants(std::vector{std::string(text)}); }

// Six months, written as 6m, would drop every day but today.
void IsRetention(std::string_view text) {
  if (ParseDuration(text) >= std::chrono::days(1)) return;
  throw Error(ErrorKind::kUsage, fmt::format("'{}' is less than a day", text))
      .WithHint("give days or weeks, such as 180d; m stands for minutes, and '' keeps every day");
}

// A number suits a cursor of numbers.
void IsLookback(std::string_view text) {
  if (text.find_first_not_of("0123456789") != std::string_view::npos) ParseDuration(text);
}

void IsStart(std::string_view text) {
  if (text == "earliest" || text == "latest" || ParseMoment(text)) return;
  throw Error(ErrorKind::kUsage, fmt::format("'{}' is no place to start", text))
      .WithHint(
          "give earliest, latest, a time such as 2026-06-24T09:30Z, or how long ago, such as 2h");
}

// An unset shell variable must not turn into a default.
void IsNotEmpty(std::string_view text) {
  if (Trim(text).empty()) throw Error(ErrorKind::kUsage, "the value is empty");
}

// clang-format off
// NOLINTBEGIN(modernize-use-designated-initializers): rows of a table.
const OptionSpec kFormat = {"format", kValue, kCommandLine, "table|json|jsonl|csv|markdown|parquet|arrow",
    "How to write the result; -json and -csv are short for two of these"};
const OptionSpec kOutput = {"output", kValue, kCommandLine, "FILE",
    "Write the result to a file, whose ending sets the format", IsNotEmpty, "-o"};
const OptionSpec kTimeout = {"timeout", kValue, kCommandLine, "DURATION", "Give up after this long", IsDuration};
const OptionSpec kPasswordEnv = {"password_env", kValue, kRemembered, "NAME",
    "The environment variable that holds the source's password"};
const OptionSpec kSourceEnv = {"source_env", kValue, kCommandLine, "NAME",
    "The environment variable that holds the SOURCE, with any password", IsNotEmpty};
const OptionSpec kPasswordFile = {"password_file", kValue, kRemembered, "PATH",
    "The file whose first line is the source's password"};

CommandSpec SyncCommand() {
  return {"sync", "[SOURCE...]", "Make tables in the lake equal to their source",
      "A SOURCE is a SQLite file, postgresql://user@host/database, mysql://user@host/database,\n"
      "kafka://host:9092/topic, files of CSV, JSON Lines or Parquet (also on s3://), a place that\n"
      "tables were pushed to, or - for standard input.\n"
      "A {name} in a path stands for many shards of one table.\n"
      "The lake remembers each table's source and options, so a bare `tarn sync` repeats all that\n"
      "the lake and tarn.toml know. An option left out keeps its value; '' clears it.",
      "tarn sync app.db\n"
      "tarn sync app.db --table videos --partition-by 'region,event_date=date(fetched_at)'\n"
      "tarn sync 'sites/{region}/app.db' --table snapshots --keep-deleted --key video_id,snapshot_ts\n"
      "tarn sync app.db --query 'SELECT id, title FROM videos' --as titles\n"
      "tarn sync 'incoming/**/*.parquet' --as orders\n"
      "tarn sync kafka://localhost:9092/clicks --as raw_events --follow\n"
      "tarn sync --follow",
      {{"table", kList, kBoth, "NAME", "Tables to sync, with * and ?; default all", IsNotEmpty},
       {"query", kValue, kRemembered, "SQL", "Sync the result of a query in the source's own SQL"},
       {"as", kValue, kCommandLine, "NAME", "The table's name in the lake", IsNotEmpty},
       {"columns", kList, kRemembered, "A,B", "Take only these columns"},
       {"exclude", kList, kRemembered, "A,B", "Leave these columns out"},
       {"partition_by", kList, kRemembered, "LIST", "Columns, or name=date(col); also year, month and hour, in UTC"},
       {"set", kPairs, kBoth, "NAME=VALUE", "Add a constant column, which makes the source a shard", IsConstant},
       {"type", kPairs, kRemembered, "COL=TYPE", "A DuckDB type, or epoch_s, epoch_ms or julian for a time"},
       {"timezone", kValue, kRemembered, "ZONE", "The zone of times that state none; default UTC"},
       {"key", kList, kRemembered, "A,B", "Columns that are unique in a shard; default the primary key"},
       {"keep_deleted", kSwitch, kRemembered, "", "Keep rows whose key has left the source"},
       {"retain", kValue, kRemembered, "DURATION", "Drop date partitions older than this", IsRetention},
       {"max_delete", kValue, kRemembered, "PERCENT", "Refuse a sync that would delete more of the table"},
       {"cursor", kValue, kRemembered, "COL", "Read only from this column's last value on; older changes are missed"},
       {"lookback", kValue, kRemembered, "DURATION|N", "Start that far before the cursor's last value", IsLookback},
       {"cdc", kSwitch, kRemembered, "", "Find changes by PostgreSQL's logical replication"},
       {"bad_rows", kValue, kRemembered, "fail|keep", "Stop at a bad value (default), or keep its row in TABLE_rejects"},
       {"format", kValue, kRemembered, "csv|tsv|jsonl|parquet|arrow", "Of standard input, or of files whose names do not tell"},
       {"csv", kPairs, kRemembered, "NAME=VALUE", "What a CSV file leaves open, such as dates=dmy, skip=2 or null=NA"},
       {"compression", kValue, kRemembered, "CODEC[:LEVEL]", "How to compress the files; default zstd"},
       {"row_security", kValue, kRemembered, "refuse|apply", "Refuse a table whose policies hide rows (default), or take what they show"},
       {"option", kPairs, kRemembered, "NAME=VALUE", "A librdkafka setting, such as security.protocol=SSL"},
       {"start", kValue, kRemembered, "WHERE", "Where to begin in a topic: earliest (default), latest or a time", IsStart},
       {"accept_gap", kFlag, kBoth, "", "Go on past offsets that a topic has lost"},
       {"batch_id", kValue, kCommandLine, "ID", "Skip standard input if a batch of this name is committed", IsNotEmpty},
       {"batch_number", kValue, kCommandLine, "N", "Its place among the batches of that name, which must not go back", IsNumber},
       {"replace", kFlag, kCommandLine, "", "Put standard input in place of the table's rows"},
       {"staging", kValue, kCommandLine, "URL", "Have other machines read the table, through this place; see `stage`", IsNotEmpty},
       {"parts", kValue, kCommandLine, "N", "With --staging, the parts to plan; more if they would pass 8 GB", IsParts},
       kPasswordEnv,
       kPasswordFile,
       kSourceEnv,
       {"every", kValue, kFile, "DURATION", "How often the table is meant to be synced", IsDuration},
       {"follow", kFlag, kBoth, "", "Keep running, and commit changes about every second"},
       {"full", kFlag, kBoth, "", "Read everything again; needed to change a table's source"},
       {"resume", kFlag, kCommandLine, "", "Sync tables that `tarn restore` paused"},
       {"dry_run", kFlag, kCommandLine, "", "Show the plan and change nothing"}}};
}

CommandSpec QueryCommand() {
  return {"query", "[SQL]", "Answer SQL over the lake's tables and plain files",
      "The dialect is DuckDB's. Without SQL it opens a shell on a terminal, or reads standard input.\n"
      "`tarn -json SQL` and `tarn -csv SQL` take their arguments as `duckdb` does.",
      "tarn query 'SELECT region, count(*) FROM videos GROUP BY ALL'\n"
      "tarn query 'FROM videos WHERE region = $r LIMIT 5' --param r=VN\n"
      "tarn query -json -c 'SELECT count(*) FROM videos WHERE region = ?' --arg VN\n"
      "tarn query --from app=app.db 'SELECT count(*) FROM app.users'\n"
      "tarn query -f report.sql -o report.csv\n"
      "tarn query 'SELECT count(*) FROM videos' --at 2h",
      {{"command", kValue, kCommandLine, "SQL", "The SQL to run", nullptr, "-c"},
       {"file", kValue, kCommandLine, "FILE", "Read the SQL from a file", IsNotEmpty, "-f"},
       {"param", kPairs, kCommandLine, "NAME=VALUE", "Bind $NAME"},
       {"arg", kList, kCommandLine, "VALUE", "Bind the next ?"},
       {"params", kValue, kCommandLine, "FILE", "Bind typed values, from a JSON object or array", IsNotEmpty},
       {"from", kPairs, kCommandLine, "NAME=SOURCE", "Read a source that is not synced, as NAME.TABLE"},
       kFormat,
       kOutput,
       {"at", kValue, kCommandLine, "SNAPSHOT|TIME", "Query the lake as it was then", IsSnapshot},
       kTimeout,
       {"watch", kFlag, kCommandLine, "", "Keep running, and write the answer again whenever it changes"},
       {"no_cache", kFlag, kCommandLine, "", "Neither use nor store a cached answer"},
       {"safe", kFlag, kCommandLine, "", "Allow one SELECT over the lake's tables, and nothing else"},
       kPasswordEnv,
       kPasswordFile}};
}

CommandSpec ViewCommand() {
  return {"view", "[create NAME SQL | refresh NAME...]", "Save a query under a name, or keep its answer as a table",
      "A plain view is saved SQL. A materialized view is a table that each sync keeps equal to its\n"
      "query, by the cheapest refresh that is sure to be right. Creating a view again replaces it.\n"
      "`refresh` takes one NAME, or none for all. `tarn status` lists views; `tarn drop` removes one.",
      "tarn view create recent 'FROM videos WHERE event_date >= current_date - 7'\n"
      "tarn view create channels --materialized 'SELECT channel_id, count(*) FROM videos GROUP BY 1'\n"
      "tarn view refresh channels --full",
      {{"sql", kValue, kFile, "SQL", "The view's query", IsNotEmpty},
       {"file", kValue, kCommandLine, "FILE", "Read the SQL from a file", IsNotEmpty, "-f"},
       {"materialized", kFlag, kBoth, "", "Keep the answer as a table"},
       {"partition_by", kList, kBoth, "A,B", "Columns; default its input's partition keys, and '' for none"},
       {"every", kValue, kFile, "DURATION", "How often `tarn serve` refreshes the view", IsDuration},
       {"full", kFlag, kCommandLine, "", "Run the whole query again"}}};
}

CommandSpec LoadCommand() {
  return {"load", "[TABLE|SQL]", "Write a table or a query's rows into a database, all or nothing",
      "The target is postgresql://user@host/database, likewise mysql:// or mssql://, or the path of a\n"
      ".sqlite, .db or .duckdb file. A missing table is created. A query needs no lake to read files.\n"
      "Without --to it runs the block [loads.TABLE] of tarn.toml, or all of them.\n"
      "It also takes FastTransfer's flags, such as --sourceconnectiontype, in place of its own.",
      "tarn load videos --to postgresql://me@db/site --mode truncate\n"
      "tarn load \"FROM 'exports/**/*.parquet' WHERE year = 2026\" --to mysql://me@db/dw --table orders\n"
      "tarn load -f daily.sql --to site.db --table daily --mode upsert --key channel_id,day\n"
      "tarn load videos --to postgresql://me@db/site --dry-run",
      {{"from", kValue, kFile, "SQL", "The table, view, files or query to load", IsNotEmpty},
       {"file", kValue, kBoth, "FILE", "Read the SQL from a file", IsNotEmpty, "-f"},
       {"to", kValue, kBoth, "URL", "The database to write", IsNotEmpty},
       {"table", kValue, kBoth, "[SCHEMA.]NAME", "The table to write; default the name in the lake", IsNotEmpty},
       {"mode", kValue, kBoth, "append|truncate|replace|upsert", "Add rows (default), swap the rows, swap the table, or update by key"},
       {"key", kList, kBoth, "A,B", "What an upsert goes by, and a new table's primary key", IsNotEmpty},
       {"map", kValue, kBoth, "name|position|common", "How columns are paired; common leaves out those without a match"},
       {"streams", kValue, kBoth, "N", "The most connections that carry rows; default one per thread, up to 8", IsThreads},
       {"no_create", kFlag, kBoth, "", "Refuse a missing table"},
       {"database", kValue, kBoth, "FILE", "Let the query read the tables of a DuckDB file", IsNotEmpty},
       {"password_env", kValue, kBoth, "NAME", "The environment variable that holds the target's password", IsNotEmpty},
       {"password_file", kValue, kBoth, "PATH", "The file whose first line is the target's password", IsNotEmpty},
       {"every", kValue, kFile, "DURATION", "How often the load is meant to be run", IsDuration},
       {"dry_run", kFlag, kCommandLine, "", "Show the columns' mapping and the SQL, and change nothing"}}};
}

CommandSpec PushCommand() {
  return {"push", "[TABLE...]", "Send the tables' changed files to a folder, S3, SFTP, FTPS or FTP",
      "Without a TABLE it sends every table and materialized view, and removes what it sent of dropped\n"
      "ones. Several hosts can push into one tree, if each has its own partitions.\n"
      "Without --to it runs the block [pushes.TABLE] of tarn.toml, or all of them.",
      "tarn push --to s3://bucket/lake\n"
      "tarn push videos --to sftp://me@host/~/lake\n"
      "tarn push videos --to ftps://me@host/lake --password-env FTP_PASSWORD --dry-run",
      {{"table", kList, kFile, "NAME", "The tables to send, with wildcards; default all", IsNotEmpty},
       {"to", kValue, kBoth, "DIR|URL", "Where the tree is: a folder, s3://, sftp://, ftps:// or ftp://", IsNotEmpty},
       {"streams", kValue, kBoth, "N", "Files that travel at once; default 4 for FTP and SFTP", IsThreads},
       {"timeout", kValue, kBoth, "DURATION", "How long a server may stay silent; default 30s", IsDuration},
       {"retries", kValue, kBoth, "N", "How often a broken request is made again; default 4", IsRetries},
       {"take_over", kList, kBoth, "HOST", "Replace the files that another lake pushed with this one's", IsNotEmpty},
       {"full", kFlag, kCommandLine, "", "Send every file again"},
       {"password_env", kValue, kBoth, "NAME", "The environment variable that holds the server's password", IsNotEmpty},
       {"password_file", kValue, kBoth, "PATH", "The file whose first line is the server's password", IsNotEmpty},
       {"every", kValue, kFile, "DURATION", "How often the push is meant to be run", IsDuration},
       {"dry_run", kFlag, kCommandLine, "", "List the files that would be sent and removed"}}};
}

CommandSpec ServeCommand() {
  return {"serve", "", "Run the schedule, and answer queries over HTTP and PostgreSQL's protocol",
      "It runs each block of tarn.toml on its `every`, follows streams, and shows a web page.\n"
      "Clients need the token: $TARN_TOKEN, or else one that it makes up and prints.\n"
      "SIGHUP reloads tarn.toml, and SIGTERM stops it.",
      "tarn serve --every 1h\n"
      "tarn serve --listen 0.0.0.0:7433 --tls-cert cert.pem --tls-key key.pem",
      {{"listen", kValue, kCommandLine, "HOST:PORT", "For HTTP; default 127.0.0.1:7433", IsEndpoint},
       {"pg_listen", kValue, kCommandLine, "HOST:PORT", "For PostgreSQL's clients; default 127.0.0.1:7432", IsEndpoint},
       {"every", kValue, kCommandLine, "DURATION", "How often to run what has no `every` of its own; default never", IsDuration},
       {"tls_cert", kValue, kCommandLine, "FILE", "A PEM certificate; both ports then require TLS", IsNotEmpty},
       {"tls_key", kValue, kCommandLine, "FILE", "The certificate's key", IsNotEmpty},
       {"query_timeout", kValue, kCommandLine, "DURATION", "The longest that a query may compute; default 60s", IsDuration},
       {"max_queries", kValue, kCommandLine, "N", "Queries that compute at once; default 8", IsLimit},
       {"max_connections", kValue, kCommandLine, "N", "Connections to each port; default 200", IsLimit}}};
}

std::vector<CommandSpec> AllCommands() {
  return {
      SyncCommand(),
      QueryCommand(),
      ViewCommand(),
      LoadCommand(),
      PushCommand(),
      ServeCommand(),
      {"status", "[TABLE]", "Show each table's size, age and last error",
       "With --check, a table is a problem if its last sync failed, if it is paused, or if it is older\n"
       "than --max-age. The default for that is twice its `every` in tarn.toml, or `tarn serve`'s --every.",
       "tarn status\n"
       "tarn status --check --max-age 2h",
       {{"check", kFlag, kCommandLine, "", "Exit with 3 if a table has a problem"},
        {"max_age", kValue, kCommandLine, "DURATION", "The longest time since a sync; implies --check", IsDuration}}},
      {"verify", "[TABLE]", "Compare the published files with the source, value by value",
       "It trusts nothing that sync recorded about the source, and checks each file's hash too.\n"
       "It exits with 3 if it finds a difference. Rows kept by --keep-deleted are none.",
       "tarn verify\n"
       "tarn verify videos --json", {kPasswordEnv, kPasswordFile}},
      {"log", "[TABLE]", "List the snapshots that have not expired, newest first", "",
       "tarn log\n"
       "tarn log videos", {}},
      {"files", "TABLE", "List the Parquet files of a table at one snapshot",
       "They never change, and lie in folders named for their partition. --json adds the columns and the\n"
       "partition values.",
       "tarn files videos\n"
       "tarn files videos --at 12 --json",
       {{"at", kValue, kCommandLine, "SNAPSHOT|TIME", "The state to list; default the latest", IsSnapshot},
        {"hold", kFlag, kCommandLine, "", "Keep the snapshot from expiring until standard input ends"}}},
      {"changes", "TABLE", "Show the rows inserted, updated and deleted since a snapshot", "",
       "tarn changes videos --since 12\n"
       "tarn changes videos --since 1d -o changes.csv",
       {{"since", kValue, kCommandLine, "SNAPSHOT|TIME", "The earlier state", IsSnapshot, "", true},
        {"at", kValue, kCommandLine, "SNAPSHOT|TIME", "The later state; default the latest", IsSnapshot},
        kFormat, kOutput, kTimeout}},
      {"restore", "TABLE", "Bring a table back to an earlier snapshot, or undo a drop",
       "It adds a snapshot, so it can be undone in turn. The table is then paused until `sync --resume`.",
       "tarn restore videos --at 12\n"
       "tarn restore videos --at 2026-06-24T09:30Z",
       {{"at", kValue, kCommandLine, "SNAPSHOT|TIME", "The state to bring back", IsSnapshot, "", true}}},
      {"compact", "[TABLE]", "Merge small files and expire old snapshots",
       "Every sync does as much of this as is needed. Without a TABLE it covers all, dropped ones too.",
       "tarn compact\n"
       "tarn compact videos --keep 0",
       {{"keep", kValue, kCommandLine, "DURATION", "How much history to keep; default 7d, and no sync keeps more", IsDuration}}},
      {"drop", "TABLE", "Remove a table or view, or one of a table's shards",
       "`tarn restore` undoes it until the snapshot before it expires. It is refused while a view reads it.",
       "tarn drop videos\n"
       "tarn drop snapshots --shard region=VN",
       {{"shard", kPairs, kCommandLine, "NAME=VALUE", "Remove only the shards with this constant", IsConstant}}},
      {"erase", "TABLE", "Remove rows for good, from old snapshots and views too",
       "It cannot be undone. It is refused while the source still holds one of the rows.",
       "tarn erase users --where \"email = 'ann@example.com'\"",
       {{"where", kValue, kCommandLine, "SQL", "The rows to remove", IsNotEmpty, "", true},
        {"dry_run", kFlag, kCommandLine, "", "Count the rows and change nothing"},
        kPasswordEnv, kPasswordFile}},
      {"stage", "", "Read one part of a sync that is spread over machines",
       "`tarn sync --staging` writes a line of JSON with a `plan` and its number of `parts`. This reads\n"
       "that plan from standard input, stages a part, and writes a receipt for the sync's standard input.\n"
       "It needs no lake, and may be repeated. The Python package does all this on Spark.",
       "tarn stage --part 3 < plan.json",
       {{"part", kValue, kCommandLine, "N", "The part to read, from 0", IsNumber, "", true}, kSourceEnv}},
      {"init", "SOURCE", "Write a commented tarn.toml, with suggested partitions",
       "It samples each table of the source, and never overwrites a file.",
       "tarn init app.db\n"
       "tarn init 'sites/{region}/app.db' --config jobs/tarn.toml", {kPasswordEnv, kPasswordFile}},
  };
}

std::vector<OptionSpec> AllCommonOptions() {
  return {
      {"lake", kValue, kBoth, "DIR", "The lake; else $TARN_LAKE, else tarn.toml's, else ./lake", IsNotEmpty},
      {"config", kValue, kCommandLine, "FILE", "Use this file in place of ./tarn.toml", IsNotEmpty},
      {"threads", kValue, kBoth, "N", "Use at most this many threads; default one per core", IsThreads},
      {"memory", kValue, kBoth, "SIZE", "Use at most this much memory; default half the machine's", IsMemory},
      {"json", kFlag, kCommandLine, "", "Write the result, or the error, as JSON"},
      {"quiet", kFlag, kCommandLine, "", "Write no messages but errors", nullptr, "-q"},
      {"help", kFlag, kCommandLine, "", "Show this help", nullptr, "-h"}};
}
// NOLINTEND(modernize-use-designated-initializers)
// clang-format on

}  // namespace

std::string OptionSpec::Spelling() const {
  std::string spelling = fmt::format("--{}", name);
  std::ranges::replace(spelling, '_', '-');
  return spelling;
}

void OptionSpec::Check(std::string_view text) const {
  if (text.empty() && scope == kRemembered) return;
  if (check != nullptr) return check(text);
  if (value.find('|') == std::string_view::npos) return;
  std::vector<std::string> choices;
  for (const auto choice : std::views::split(value, '|')) {
    choices.emplace_back(choice.begin(), choice.end());
  }
  if (std::ranges::find(choices, text) != choices.end()) return;
  throw Error(ErrorKind::kUsage, fmt::format("'{}' is not one of its values", text))
      .WithHint(SuggestName(text, choices, "values"));
}

std::span<const CommandSpec> Commands() {
  static const std::vector<CommandSpec> commands = AllCommands();
  return commands;
}

std::span<const OptionSpec> CommonOptions() {
  static const std::vector<OptionSpec> options = AllCommonOptions();
  return options;
}

const CommandSpec& FindCommand(std::string_view name) {
  std::vector<std::string> names;
  for (const CommandSpec& command : Commands()) {
    if (command.name == name) return command;
    names.emplace_back(command.name);
  }
  throw Error(ErrorKind::kUsage, fmt::format("there is no command '{}'", name))
      .WithHint(SuggestName(name, names, "commands"));
}

}  // namespace tarn
