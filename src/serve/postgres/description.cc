#include "serve/postgres/description.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "serve/postgres/parameter_values.h"
#include "serve/postgres/row_messages.h"
#include "serve/postgres/types.h"
#include "serve/postgres/wire.h"
#include "sql/tokens.h"

namespace tarn::pgwire {
namespace {

// Each costs a plan.
constexpr size_t kMostParametersOneByOne = 32;

using ParameterTypes = std::map<size_t, uint32_t>;  // By number.

// The type whose name comes first in `json`, a piece of a plan.
uint32_t TypeInPlan(std::string_view json) {
  constexpr std::string_view kKey = R"({"id":")";
  json.remove_prefix(json.find(kKey) + kKey.size());
  const std::string_view name = json.substr(0, json.find('"'));
  if (name == "LIST") return FindType(TypeInPlan(json))->array_oid;
  for (const Type& type : Types()) {
    if (type.duckdb_name == name) return type.oid;
  }
  if (name == "HUGEINT" || name == "UBIGINT") return TypeWith(Wire::kNumeric).oid;
  return TypeWith(name.ends_with("INT") ? Wire::kInt8 : Wire::kText).oid;
}

// Works out the types of the parameters that are left in a query.
class TypeFinder {
 public:
  TypeFinder(SqlSession& session, const std::string& query)
      : session_(&session), query_(query), tokens_(Tokenize(query)) {
    for (const Token& token : tokens_) {
      if (const size_t number = ParameterNumber(token)) numbers_.insert(number);
    }
  }

  // Returns the query with a value of the right type in each one's place.
  std::string Find() {
    if (numbers_.empty()) return std::string(query_);
    // DuckDB makes no plan if it is unsure of even one.
    if (!ReadPlan(0) && numbers_.size() <= kMostParametersOneByOne) {
      for (const size_t number : numbers_) ReadPlan(number);
    }
    if (types_.size() == numbers_.size()) return WithValues("");
    const bool as_text = session_->PlanningError(WithValues("'0'")).empty();
    std::string sql = WithValues(as_text ? "'0'" : "0");
    for (const size_t number : numbers_) {
      types_.emplace(number, TypeWith(as_text ? Wire::kText : Wire::kInt4).oid);
    }
    return sql;
  }

  const ParameterTypes& types() const { return types_; }

 private:
  // `respell` gets the index of a parameter's token. DuckDB finds no type for `x = ANY($1)`, but
  // finds that of its elements for `x = ($1)`.
  template <typename Respell>
  std::string Respelled(const Respell& respell, bool lists_as_scalars = false) const {
    std::string sql;
    const char* copied = query_.data();
    for (size_t i = 0; i < tokens_.size(); ++i) {
      if (ParameterNumber(tokens_[i]) == 0) continue;
      if (lists_as_scalars && IsList(i)) {
        sql.append(copied, tokens_[i - 3].text.data());
        copied = tokens_[i - 3].text.end();
      }
      sql.append(copied, tokens_[i].text.data()) += respell(i);
      copied = tokens_[i].text.end();
    }
    return sql.append(copied, query_.end());
  }

  std::string WithValues(const std::string& unknown) const {
    return Respelled([&](size_t i) {
      const auto found = types_.find(ParameterNumber(tokens_[i]));
      return found == types_.end() ? unknown : SampleOfType(found->second).text;
    });
  }

  // Whether it is all that ANY or ALL gets. It has a pair of brackets of its own too.
  bool IsList(size_t i) const {
    return i >= 3 && i + 2 < tokens_.size() && tokens_[i - 2].Is("(") && tokens_[i + 2].Is(")") &&
           (tokens_[i - 3].Is("any") || tokens_[i - 3].Is("all"));
  }

  // Plans with one parameter, or with all if `only` is 0.
  bool ReadPlan(size_t only) {
    std::set<size_t> lists;
    const std::string sql = Respelled(
        [&](size_t i) {
          const size_t number = ParameterNumber(tokens_[i]);
          if (IsList(i)) lists.insert(number);
          if (only != 0 && number != only) return std::string("NULL");
          return std::string(tokens_[i].text);
        },
        /*lists_as_scalars=*/true);
    const std::string plan =
        session_->QueryText("SELECT json_serialize_plan(" + QuoteText(sql) + ")")[0][0].value();
    for (const size_t number : numbers_) {
      const size_t found = plan.find(fmt::format(R"("identifier":"{}","return_type":)", number));
      if (found == std::string::npos) continue;
      const uint32_t type = TypeInPlan(std::string_view(plan).substr(found));
      types_[number] = lists.contains(number) ? FindType(type)->array_oid : type;
    }
    return plan.starts_with(R"({"error":false)");
  }

  SqlSession* session_;
  std::string_view query_;
  std::vector<Token> tokens_;
  std::set<size_t> numbers_;
  ParameterTypes types_;
};

// Writes the numbers and types of the parameters, and then a RowDescription.
class Describer : public RowEncoder {
 public:
  std::string Name() const override { return "postgresql description"; }

  void Write(SqlSession& session, const std::string& query, const ByteSink& sink) const override {
    TypeFinder finder(session, query);
    const std::string rows = DescribeRows(session, finder.Find());
    Message types('t');
    types.Int16(static_cast<int>(finder.types().size()));
    for (const auto& [number, type] : finder.types())
      types.Int16(static_cast<int>(number)).Int32(type);
    sink(types.Finish() + rows);
  }
};

}  // namespace

Description DescribeQuery(QueryService& service, QueryRequest request,
                          const std::vector<uint32_t>& declared) {
  Description description = {.parameter_types = declared};
  for (size_t i = 0, used = CountParameters(request.sql); i < used; ++i) {
    request.parameters.positional.push_back(declared.at(i) == 0
                                                ? ParameterValue::Sql(fmt::format("${}", i + 1))
                                                : SampleOfType(declared[i]));
  }
  request.style.encoder = std::make_shared<Describer>();
  const std::unique_ptr<Answer> answer = service.Start(std::move(request));
  std::string_view messages = answer->Next();
  Fields found(TakeMessage(messages).substr(kHeaderBytes));
  std::ranges::replace(description.parameter_types, 0U, TypeWith(Wire::kText).oid);
  for (int count = found.Int16(); count > 0; --count) {
    const size_t number = found.Int16();
    description.parameter_types.at(number - 1) = found.Int32();
  }
  description.row_description = messages;
  return description;
}

}  // namespace tarn::pgwire
