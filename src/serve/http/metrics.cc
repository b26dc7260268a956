#include "serve/http/metrics.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/memory_use.h"

namespace tarn {
namespace {

using nlohmann::json;

std::string Label(std::string_view name, const std::string& value) {
  std::string text = fmt::format("{}=\"", name);
  for (const char c : value) {
    if (c == '\\' || c == '"' || c == '\n') text += '\\';
    text += c == '\n' ? 'n' : c;
  }
  return text + '"';
}

class Metrics {
 public:
  // Starts a family. It is a counter if its name ends in _total.
  Metrics& Family(std::string_view name, std::string_view help) {
    name_ = name;
    text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help,
                         name.ends_with("_total") ? "counter" : "gauge");
    return *this;
  }

  // A null is left out.
  Metrics& Add(const json& value, const std::string& labels = "") {
    if (value.is_null()) return *this;
    const std::string number = value.is_boolean() ? (value == true ? "1" : "0") : value.dump();
    text_ += labels.empty() ? fmt::format("{} {}\n", name_, number)
                            : fmt::format("{}{{{}}} {}\n", name_, labels, number);
    return *this;
  }

  const std::string& text() const { return text_; }

 private:
  std::string_view name_;
  std::string text_;
};

struct Figure {
  const char* key;
  const char* name;
  const char* help;
};

constexpr auto kTableFigures = std::to_array<Figure>({
    {"rows", "tarn_table_rows", "Rows in the table."},
    {"bytes", "tarn_table_bytes", "Size of the table's files."},
    {"files", "tarn_table_files", "Files in the table."},
    {"age_seconds", "tarn_table_age_seconds", "Time since the table last equalled its source."},
    {"slot_lag_bytes", "tarn_table_slot_lag_bytes", "How far its replication slot is behind."},
    {"lag_messages", "tarn_table_lag_messages", "How far it is behind its topic."},
});

constexpr auto kJobFigures = std::to_array<Figure>({
    {"running", "tarn_job_running", "Whether the job is running now."},
    {"runs", "tarn_job_runs_total", "Runs of the job that have ended."},
    {"failures", "tarn_job_failures_total", "Runs of the job that failed."},
    {"retries", "tarn_job_retries", "Failures since the job last succeeded."},
});

void AddStatus(const json& status, Metrics& metrics) {
  metrics.Family("tarn_ok", "Whether no table or job has a problem.").Add(status.at("ok"));
  metrics.Family("tarn_table_ok", "Whether the table has no problem.");
  for (const json& table : status.at("tables")) {
    metrics.Add(table.at("problem").is_null(), Label("table", table.at("table")));
  }
  for (const Figure& figure : kTableFigures) {
    metrics.Family(figure.name, figure.help);
    for (const json& table : status.at("tables")) {
      metrics.Add(table.at(figure.key), Label("table", table.at("table")));
    }
  }
  for (const Figure& figure : kJobFigures) {
    metrics.Family(figure.name, figure.help);
    for (const json& job : status.at("jobs")) {
      // Prometheus sets a label "job" of its own.
      metrics.Add(job.at(figure.key),
                  Label("kind", job.at("kind")) + "," + Label("name", job.at("name")));
    }
  }
}

}  // namespace

std::string MetricsText(std::string_view status, const ServerFigures& server) {
  Metrics metrics;
  AddStatus(json::parse(status), metrics);
  const QueryCounts& counts = server.queries;
  metrics.Family("tarn_queries_total", "Queries over both ports.").Add(counts.queries);
  metrics.Family("tarn_query_cache_hits_total", "Answers from the cache.").Add(counts.cache_hits);
  metrics.Family("tarn_query_failures_total", "Queries without an answer.").Add(counts.failures);
  metrics.Family("tarn_queries_running", "Queries being computed.").Add(counts.running);
  metrics.Family("tarn_query_cache_bytes", "Size of the cached answers.").Add(counts.cache_bytes);
  metrics.Family("tarn_connections", "Open connections.")
      .Add(server.http_connections, Label("port", "http"))
      .Add(server.postgres_connections, Label("port", "postgresql"));
  metrics.Family("tarn_http_responses_total", "HTTP responses.");
  for (const auto& [code, count] : server.replies) {
    metrics.Add(count, Label("code", std::to_string(code)));
  }
  metrics.Family("process_resident_memory_bytes", "Memory in use.").Add(MemoryUse::Now().resident);
  return metrics.text();
}

}  // namespace tarn
