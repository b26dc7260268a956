#include "base/utf8.h"

#include <gtest/gtest.h>

#include <random>
#include <vector>

namespace tarn {
namespace {

TEST(Utf8Test, FindsEachFaultAtEachPlace) {
  const std::vector<std::string> valid = {"a",
                                          "\xc2\x80",
                                          "\xe0\xa0\x80",
                                          "\xed\x9f\xbf",
                                          "\xee\x80\x80",
                                          "\xf0\x90\x80\x80",
                                          "\xf4\x8f\xbf\xbf"};
  const std::vector<std::string> invalid = {"\x80",
                                            "\xc1\xbf",
                                            "\xc2",
                                            "\xc2\x80\x80",
                                            "\xe0\x9f\xbf",
                                            "\xe1\x80",
                                            "\xed\xa0\x80",
                                            "\xf0\x8f\xbf\xbf",
                                            "\xf4\x90\x80\x80",
                                            "\xf5\x80\x80\x80",
                                            "\xf1\x80\x80",
                                            "\xff"};
  std::mt19937 random(1);
  for (std::string before; before.size() < 140; before += valid[random() % valid.size()]) {
    for (const std::string& after : {std::string(), std::string(40, 'z')}) {
      ASSERT_TRUE(IsUtf8(before + after));
      for (const std::string& fault : invalid) ASSERT_FALSE(IsUtf8(before + fault + after));
    }
  }
}

TEST(Utf8Test, TellsAsciiAtEachPlace) {
  for (size_t at = 0; at < 70; ++at) {
    std::string text(70, '\x7f');
    ASSERT_TRUE(IsAscii(text));
    text[at] = '\x80';
    ASSERT_FALSE(IsAscii(text));
  }
}

TEST(Utf8Test, KeepsIllFormedUtf16IllFormed) {
  std::string out;
  Utf16ToUtf8("\x04\x36\xd8\x3d\xde\x01", std::endian::big, out);
  EXPECT_EQ(out, "ж😁");
  for (const char* const broken : {"\x3d\xd8", "\x01\xde\x3d\xd8", "\x36\x04\x36"}) {
    Utf16ToUtf8(broken, std::endian::little, out);
    EXPECT_FALSE(IsUtf8(out));
  }
}

TEST(Utf8Test, PrefixSplitsNoCharacter) {
  EXPECT_EQ(Utf8Prefix("a語b", 3), "a");
  EXPECT_EQ(Utf8Prefix("a語b", 4), "a語");
}

}  // namespace
}  // namespace tarn
