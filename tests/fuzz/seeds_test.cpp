// Keeps the fuzzers' seeds readable, and what the fuzzers have found fixed.
#include "core/base/files/file.h"
#include "tests/fuzz/targets.h"

#include <gtest/gtest.h>

namespace ridgeline::fuzz {
namespace {

TEST(Seeds, AreReadUnlessTheirNameSaysRefused) {
  int count = 0;
  for (const Target& target : targets()) {
    std::error_code absent;
    for (const auto& file : std::filesystem::directory_iterator(SEEDS "/" + target.name, absent)) {
      EXPECT_EQ(target.accepts(read_file(file)), !file.path().filename().string().starts_with("refused"))
          << file.path();
      ++count;
    }
  }
  EXPECT_GT(count, 10);
}

} // namespace
} // namespace ridgeline::fuzz
