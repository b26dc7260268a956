#include "sql/tokens.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "base/text.h"
#include "sql/parameters.h"
#include "tests/sql/sql_testing.h"

namespace tarn {
namespace {

using testing::ElementsAre;

TEST(TokensTest, SplitsOnlyAtSemicolonsThatAreSql) {
  EXPECT_THAT(
      SplitStatements("; a ';' \";\" -- ;\n E'\\';'; /* /* ; */ ; */ b $x$;$$;$x$ ;; -- end"),
      ElementsAre("a ';' \";\" -- ;\n E'\\';'", "b $x$;$$;$x$"));
}

TEST(TokensTest, KnowsWhenMoreLinesMustFollow) {
  for (const char* sql : {"", "-- a", "a;", "a; -- b", "a '\\';"})
    EXPECT_TRUE(IsComplete(sql)) << sql;
  for (const char* sql : {"a", "a ';", "a; b", "a -- ;", "a; /*", "$$;", "E'\\';"}) {
    EXPECT_FALSE(IsComplete(sql)) << sql;
  }
}

TEST(TokensTest, TellsQueriesFromChanges) {
  for (const char* sql : {"/* a */ select 1", "(FROM t)",
                          "WITH a(x) AS (FROM t), b AS (FROM a) FROM b", "PIVOT t ON k"}) {
    EXPECT_TRUE(IsQuery(sql)) << sql;
  }
  for (const char* sql : {"SET a = 1", "WITH a AS (SELECT 1) INSERT INTO t FROM a", "'select'"}) {
    EXPECT_FALSE(IsQuery(sql)) << sql;
  }
}

TEST(TokensTest, ReadsTextsAsDuckDbDoes) {
  SqlSession session(kSmallResources);
  for (const std::string text : {"'it''s \\'", R"(E'\x41\101\n\\\'''\q')", "$$'$$", "$a$$$$a$"}) {
    const std::vector<Token> tokens = Tokenize(text);
    ASSERT_EQ(tokens.size(), 1) << text;
    EXPECT_EQ(tokens[0].Value(), Flatten(session.QueryText("SELECT " + text))) << text;
  }
}

TEST(ParametersTest, AnyValueComesBackAsItself) {
  const std::vector<std::string> pieces = {"'", "\"", "\\", ";",  "--", "/*", "*/", "$$",
                                           "?", "$a", "\n", "E'", ")",  "é",  " ",  "0"};
  std::mt19937 random(1);
  SqlSession session(kSmallResources);
  for (int round = 0; round < 200; ++round) {
    std::string value;
    for (size_t left = random() % 6; left > 0; --left) value += pieces[random() % pieces.size()];
    const auto statements =
        BoundStatement::Split("SELECT '?', /* $b ' */ E'\\'' ||\n$A AS \"?\", ? -- ?",
                              {.named = {{"a", value}}, .positional = {value}});
    ASSERT_EQ(statements.size(), 1);
    EXPECT_EQ(Flatten(session.QueryText(statements[0].Sql())), "?|'" + value + "|" + value);
  }
}

}  // namespace
}  // namespace tarn
