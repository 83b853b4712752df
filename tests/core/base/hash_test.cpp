#include "core/base/hash.h"

#include <gtest/gtest.h>

#include <vector>

namespace ridgeline {
namespace {

constexpr std::string_view hashed_text = "A text with more than 32 bytes, and with a µ";

// Existing libraries hold such values. These were worked out in Python.
TEST(Hashes, ThatAreStoredNeverChange) {
  EXPECT_EQ(mixed(1), 0x25a9d391e1d61f19U);
  EXPECT_EQ(hash_of(hashed_text), 0x1be3af14859e6060U);
  EXPECT_EQ(content_hash(0, hashed_text), 0x3ca30b8888cfbc31U);
  EXPECT_EQ(content_hash(7, ""), 0xa1fae7836090854fU);
  EXPECT_EQ(fnv1a<std::uint64_t>(hashed_text), 0xb4867f96bb22719eU);
  EXPECT_EQ(fnv1a(std::vector{70000, 0}, fnv1a<std::uint32_t>(std::vector{0, 1, 2})), 0xb9caf718U);
}

TEST(Hashes, XxhashIsXxh3AndFollowsItsSeed) {
  EXPECT_EQ(xxhash(""), 0x2d06800538d394c2U);
  EXPECT_NE(xxhash(hashed_text, 1), xxhash(hashed_text));
}

} // namespace
} // namespace ridgeline
