#include "cli/fasttransfer.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <map>

#include "base/error.h"
#include "base/file.h"
#include "base/resources.h"
#include "base/text.h"
#include "cli/command_table.h"
#include "sql/tokens.h"

namespace tarn {
namespace {

using Words = std::vector<std::string>;
using Values = std::map<std::string, std::string, std::less<>>;

struct Flag {
  std::string_view name;
  std::string_view letter;  // It has case, unlike the names.
  std::string_view other_name;
  bool takes_value = true;
};

// NOLINTBEGIN(modernize-use-designated-initializers): rows of a table.
constexpr auto kFlags = std::to_array<Flag>({
    {"sourceconnectiontype", "-c"},
    {"targetconnectiontype", "-C"},
    {"sourceserver", "-i"},
    {"targetserver", "-I"},
    {"sourceuser", "-u"},
    {"targetuser", "-U"},
    {"sourcepassword", "-x"},
    {"targetpassword", "-X"},
    {"sourcetrusted", "-a", "", false},
    {"targettrusted", "-A", "", false},
    {"sourcedatabase", "-d"},
    {"targetdatabase", "-D"},
    {"sourceschema", "-s"},
    {"targetschema", "-S"},
    {"sourcetable", "-t"},
    {"targettable", "-T"},
    {"sourceconnectstring", "-g"},
    {"targetconnectstring"},
    {"sourcedsn", "-n", "sourcename"},
    {"sourceprovider", "-p"},
    {"query", "-q"},
    {"fileinput", "-f", "sourcefile"},
    {"method", "-M", "parallelmethod"},
    {"distributekeycolumn", "-K"},
    {"datadrivenquery", "-Q"},
    {"degree", "-P"},
    {"loadmode", "-L"},
    {"mapmethod", "-N"},
    {"batchsize", "-B"},
    {"useworktables", "-W", "", false},
    {"runid", "-R"},
    {"settingsfile", "-O"},
    {"loglevel"},
    {"license", "", "licence"},
    {"nobanner", "", "", false},
});
// NOLINTEND(modernize-use-designated-initializers)

Error Refusal(std::string message, std::string hint = "see docs/fasttransfer.md") {
  return Error(ErrorKind::kUsage, std::move(message)).WithHint(std::move(hint));
}

const Flag* FindFlag(std::string_view word) {
  const std::string name = Lowercase(word.substr(0, word.find('=')));
  const auto* const found = std::ranges::find_if(kFlags, [&](const Flag& flag) {
    return name.size() > 2 && name.starts_with("--")
               ? name.substr(2) == flag.name || name.substr(2) == flag.other_name
               : !word.empty() && word == flag.letter;
  });
  return found == kFlags.end() ? nullptr : found;
}

class Flags {
 public:
  explicit Flags(std::span<const std::string> words) {
    for (size_t i = 0; i < words.size(); ++i) {
      const Flag* const flag = FindFlag(words[i]);
      if (flag == nullptr) {
        i = KeepOrdinary(words, i);
        continue;
      }
      std::string value;
      if (const size_t equals = words[i].find('='); equals != std::string::npos) {
        value = words[i].substr(equals + 1);
        if (!flag->takes_value) throw Refusal(fmt::format("--{} takes no value", flag->name));
      } else if (flag->takes_value) {
        if (++i == words.size()) throw Refusal(fmt::format("--{} needs a value", flag->name));
        value = words[i];
      }
      if (!values_.emplace(flag->name, value).second)
        throw Refusal(fmt::format("--{} is given more than once", flag->name));
    }
  }

  const Words& ordinary() const { return ordinary_; }
  bool Has(std::string_view name) const { return values_.contains(name); }
  std::string Get(std::string_view name) const {
    return Has(name) ? values_.find(name)->second : "";
  }

  std::string Need(std::string_view name,
                   std::string_view who = "FastTransfer's command line") const {
    if (Get(name).empty()) throw Refusal(fmt::format("{} needs --{}", who, name));
    return Get(name);
  }

  // In lower case. The first choice is the default.
  std::string Choice(std::string_view name, const Words& choices) const {
    std::string value = Lowercase(Has(name) ? Get(name) : choices[0]);
    if (std::ranges::count(choices, value, Lowercase) > 0) return value;
    throw Refusal(fmt::format("--{} {} cannot be honoured", name, Get(name)),
                  "give one of " + Join(choices, ", "));
  }

  int Number(std::string_view name, int otherwise, int least, int most) const {
    const std::string text = Has(name) ? Get(name) : std::to_string(otherwise);
    int number = 0;
    const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (fault == std::errc() && *end == '\0' && number >= least && number <= most) return number;
    throw Refusal(fmt::format("'{}' is no value for --{}", text, name),
                  fmt::format("give a whole number from {} to {}", least, most));
  }

  void Refuse(std::string_view name, std::string_view reason) const {
    if (Has(name)) throw Refusal(fmt::format("--{} cannot be honoured: {}", name, reason));
  }

 private:
  // Returns the place of the option's last word.
  size_t KeepOrdinary(std::span<const std::string> words, size_t at) {
    // It may be the rest of a password that lacks its quotes.
    if (!words[at].starts_with('-')) {
      throw Refusal(fmt::format("argument {} follows no flag", at + 1),
                    "put text with spaces in quotes");
    }
    const std::string name =
        words[at] == "-?" ? "--help" : words[at].substr(0, words[at].find('='));
    std::vector<OptionSpec> options = FindCommand("load").options;
    options.insert(options.end(), CommonOptions().begin(), CommonOptions().end());
    const auto option = std::ranges::find(options, name, &OptionSpec::Spelling);
    if (option == options.end()) throw Refusal(fmt::format("FastTransfer has no flag {}", name));
    ordinary_.push_back(name == "--help" ? name : words[at]);
    if (!option->value.empty() && name == words[at] && at + 1 < words.size())
      ordinary_.push_back(words[++at]);
    return at;
  }

  Values values_;
  Words ordinary_;
};

// ADO.NET's: name=value;name='value'. Names come in lower case, without their spaces.
Values ParseConnectString(std::string_view text, std::string_view flag) {
  const auto malformed = [&] {
    return Refusal(fmt::format("--{} is malformed", flag),
                   "write Name=value;Name=value, and put a value that holds a ; in quotes");
  };
  Values values;
  while (!(text = Trim(text)).empty()) {
    const size_t end = text.find_first_of("=;");
    if (end == 0 && text[0] == ';') {
      text.remove_prefix(1);
      continue;
    }
    if (end == std::string_view::npos || text[end] == ';') throw malformed();
    std::string name = Lowercase(text.substr(0, end));
    std::erase(name, ' ');
    text = Trim(text.substr(end + 1));
    std::string& value = values[name] = "";
    if (!text.starts_with('"') && !text.starts_with('\'')) {
      value = Trim(text.substr(0, text.find(';')));
      text.remove_prefix(std::min(text.find(';'), text.size()));
      continue;
    }
    for (const char quote = text[0]; text.starts_with(quote);) {
      const size_t close = text.find(quote, 1);
      if (close == std::string_view::npos) throw malformed();
      value += text.substr(1, close - 1);
      text.remove_prefix(close + 1);
      if (text.starts_with(quote)) value += quote;
    }
  }
  return values;
}

// Removes the value that has one of these names.
std::string Take(Values& values, std::initializer_list<const char*> names) {
  std::string value;
  for (const char* name : names) {
    if (auto node = values.extract(name)) value = node.mapped();
  }
  return value;
}

// Published commands are often PowerShell's.
std::string LocalPath(std::string path) {
  if (!PathExists(path)) std::ranges::replace(path, '\\', '/');
  return path;
}

std::string DuckDbFile(const Flags& flags, const std::string& side) {
  for (const char* login : {"user", "password"}) flags.Refuse(side + login, "DuckDB has no logins");
  const std::string flag = side + "connectstring";
  if (!flags.Has(flag)) return LocalPath(flags.Need(side + "server"));
  Values values = ParseConnectString(flags.Get(flag), flag);
  const std::string path = Take(values, {"datasource"});
  if (side == "source") values.erase("access_mode");
  if (path.empty() || !values.empty())
    throw Refusal(fmt::format("--{} takes Data Source and nothing else", flag));
  return LocalPath(path);
}

std::string Encoded(std::string_view text) {
  std::string encoded;
  for (const unsigned char c : text)
    encoded +=
        std::isalnum(c) != 0 ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  return encoded;
}

// What is left of a connection string once the server and the login are taken, as a URL's query.
std::string UrlParameters(const std::string& scheme, Values values) {
  // These tune ADO.NET's own machinery.
  Take(values,
       {"applicationname", "app", "pooling", "maximumpoolsize", "minimumpoolsize", "maxpoolsize",
        "minpoolsize", "commandtimeout", "defaultcommandtimeout", "keepalive", "packetsize",
        "persistsecurityinfo", "multipleactiveresultsets", "includeerrordetail",
        "allowloadlocalinfile", "allowpublickeyretrieval", "allowuservariables", "charset"});
  const bool is_postgres = scheme == "postgresql";
  std::map<std::string, std::string> parameters;
  if (const std::string seconds = Take(values, {"timeout", "connecttimeout", "connectiontimeout"});
      seconds != "0")
    parameters[is_postgres ? "connect_timeout" : "connect-timeout"] = seconds;
  if (scheme == "mssql") {
    for (const char* name :
         {"encrypt", "trustservercertificate", "hostnameincertificate", "serverspn", "instance"})
      parameters[name] = Take(values, {name});
  } else {
    // Npgsql has come to ignore it too: only the Verify modes check a certificate.
    Take(values, {"trustservercertificate"});
    const std::map<std::string, std::pair<std::string, std::string>> modes = {
        {"disable", {"disable", "DISABLED"}},
        {"disabled", {"disable", "DISABLED"}},
        {"none", {"disable", "DISABLED"}},
        {"prefer", {"prefer", "PREFERRED"}},
        {"preferred", {"prefer", "PREFERRED"}},
        {"require", {"require", "REQUIRED"}},
        {"required", {"require", "REQUIRED"}},
        {"verifyca", {"verify-ca", "VERIFY_CA"}},
        {"verifyfull", {"verify-full", "VERIFY_IDENTITY"}}};
    std::string mode = Lowercase(Take(values, {"sslmode"}));
    if (modes.contains(mode)) mode = is_postgres ? modes.at(mode).first : modes.at(mode).second;
    parameters[is_postgres ? "sslmode" : "ssl-mode"] = mode;
    parameters[is_postgres ? "sslrootcert" : "ssl-ca"] = Take(values, {"rootcertificate", "sslca"});
    parameters[is_postgres ? "sslcert" : "ssl-cert"] = Take(values, {"sslcertificate", "sslcert"});
    parameters[is_postgres ? "sslkey" : "ssl-key"] = Take(values, {"sslkey"});
  }
  if (!values.empty()) {
    throw Refusal(
        fmt::format("'{}' in --targetconnectstring cannot be honoured", values.begin()->first));
  }
  std::string query;
  for (const auto& [name, value] : parameters) {
    if (!value.empty()) query += (query.empty() ? "?" : "&") + name + "=" + Encoded(value);
  }
  return query;
}

std::string ServerUrl(const Flags& flags, const std::string& scheme) {
  Values values;
  if (flags.Has("targetconnectstring")) {
    values = ParseConnectString(flags.Get("targetconnectstring"), "targetconnectstring");
  } else {
    if (flags.Has("targettrusted")) {
      for (const char* login : {"targetuser", "targetpassword"})
        flags.Refuse(login, "--targettrusted logs in without it");
    }
    values = {{"server", flags.Need("targetserver")},
              {"database", flags.Get("targetdatabase")},
              {"user", flags.Get("targetuser")},
              {"password", flags.Get("targetpassword")}};
  }
  std::string host = Take(values, {"host", "server", "datasource", "address", "addr"});
  std::string port = Take(values, {"port"});
  if (Lowercase(host).starts_with("tcp:")) host.erase(0, 4);
  if (const size_t mark = host.find_last_of(",:]");
      mark != std::string::npos && host[mark] != ']') {
    port = Trim(std::string_view(host).substr(mark + 1));
    host.resize(mark);
  }
  if (const size_t mark = host.find('\\'); mark != std::string::npos && scheme == "mssql") {
    values["instance"] = host.substr(mark + 1);
    host.resize(mark);
  }
  if (host == "." || host == "(local)") host = "localhost";
  if (host.empty() || port.find_first_not_of("0123456789") != std::string::npos)
    throw Refusal(
        "--targetserver or --targetconnectstring names no host, or no number as its port");

  std::string login = Encoded(Take(values, {"user", "userid", "username", "uid"}));
  if (const std::string password = Take(values, {"password", "pwd"}); !password.empty())
    login += ":" + Encoded(password);
  const std::string trusted = Lowercase(Take(values, {"integratedsecurity", "trusted_connection"}));
  if (scheme == "mssql" && (trusted == "true" || trusted == "yes" || trusted == "sspi"))
    login.clear();
  const std::string database = Take(values, {"database", "initialcatalog"});
  return fmt::format("{}://{}@{}:{}/{}{}", scheme, login,
                     host.starts_with('[') ? host : Encoded(host), port, Encoded(database),
                     UrlParameters(scheme, values));
}

std::string TargetAddress(const Flags& flags) {
  flags.Need("targetconnectiontype");
  const std::string type =
      flags.Choice("targetconnectiontype", {"pgcopy", "pgsql", "mysqlbulk", "msbulk", "duckdb"});
  if (type == "duckdb") return DuckDbFile(flags, "target");
  return ServerUrl(flags, type == "msbulk"      ? "mssql"
                          : type == "mysqlbulk" ? "mysql"
                                                : "postgresql");
}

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
    sql = File::Open(LocalPath(flags.Get("fileinput")), O_RDONLY).ReadToEnd();
    if (sql.starts_with("\xef\xbb\xbf")) sql.erase(0, 3);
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

std::optional<Words> TranslateFastTransfer(std::span<const std::string> words) {
  // tarn's own -f is the one flag that both have.
  if (std::ranges::none_of(words, [](const std::string& word) {
        const Flag* const flag = FindFlag(word);
        return flag != nullptr &&
               (flag->name.starts_with("source") || flag->name.starts_with("target"));
      }))
    return std::nullopt;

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

}  // namespace tarn
