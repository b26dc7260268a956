#include "sql/value_printer.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "base/text.h"
#include "sql/result_writer.h"
#include "tests/sql/sql_testing.h"

namespace tarn {
namespace {

class ValuePrinterTest : public testing::Test {
 protected:
  void ExpectSpelledAsCast(const std::string& rows) {
    for (const auto& row : session_.QueryText("SELECT v, v::VARCHAR FROM (" + rows + ") t(v)")) {
      ASSERT_EQ(row[0], row[1]) << rows;
    }
  }

  SqlSession session_{kSmallResources, ExactResults()};
};

TEST_F(ValuePrinterTest, SpellsTheExtremesOfEachTypeAsDuckDbDoes) {
  const TextRows columns = session_.QueryText(
      "SELECT column_name FROM (DESCRIBE FROM test_all_types()) "
      "WHERE NOT regexp_matches(column_type, '\\]$|^(STRUCT|MAP|UNION|GEOMETRY)|TIME ZONE$')");
  ASSERT_GT(columns.size(), 25);
  for (const auto& column : columns) {
    ExpectSpelledAsCast(fmt::format("SELECT {} FROM test_all_types()", QuoteName(*column[0])));
  }
}

TEST_F(ValuePrinterTest, SpellsScatteredValuesAsDuckDbDoes) {
  for (const char* value :
       {"n / 7 * pow(10, i % 60 - 45)", "(n % 1000000 / 8)::FLOAT", "(n / 1e9)::DECIMAL(30,7)",
        "DATE '1970-01-01' + (n % 9000000)::INT", "make_timestamp(n // 10)",
        "make_timestamptz(abs(n) % 100000000000000000)", "n::HUGEINT * n", "n::BIGNUM",
        "to_months((n % 40)::INT) + to_days((n % 3)::INT) + to_microseconds(n % 99999999999)",
        "md5(i::VARCHAR)::UUID", "unhex(md5(i::VARCHAR))", "n::BIT",
        "('12:30:00.25+' || lpad((i % 15)::VARCHAR, 2, '0') || ':30')::TIMETZ"}) {
    ExpectSpelledAsCast(
        fmt::format("SELECT {} FROM (SELECT i, (hash(i) >> 1)::BIGINT - (1::BIGINT << 62) AS n "
                    "FROM range(300) t(i))",
                    value));
  }
}

}  // namespace
}  // namespace tarn
