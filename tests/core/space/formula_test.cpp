#include "core/space/constrained.h"
#include "tests/core/input_error.h"

#include <gmock/gmock.h>

namespace ridgeline {
namespace {

using ::testing::HasSubstr;

const Scope scope{{{"a", {std::int64_t{0}, std::int64_t{3}, std::int64_t{8}}}, {"mode", {"x", "y"}}}};

Formula formula(const std::string& text) {
  return {text, {"here", text}, scope};
}

std::string values_of(const std::string& text) {
  std::string all;
  for (const Value& value : formula(text).values()) {
    all += (all.empty() ? "" : " ") + to_string(value);
  }
  return all;
}

TEST(Formula, ComputesAsPythonDoes) {
  for (const auto& [text, expected] : std::vector<std::pair<const char*, const char*>>{
           {"7 / 2, -7 // 2, -7 % 2, 7 % -2, 8 % (5 / 2)", "3.5 -4 1 -1 0.5"},
           {"-2 ** 2, 2 ** 3 ** 2, 2 ** -1, 1 << 4 | 1, 0x10 + 1_000", "-4 512 0.5 17 1016"},
           {"1 < 2 <= 2, 3 > 2 > 2, not 1 == 2, 2 in [1, 2.0], 'a' not in ['a']",
            "true false true true false"},
           {"0 or 5, 3 and 4, 0 and 1 / 0, 1 if 0 else 2", "5 4 0 2"},
           {"[1] + [2 * i for i in range(1, 6) if i != 3]", "1 2 4 8 10"},
           {"[sum([i * j for j in range(i)]) for i in (2, 3)]", "2 9"},
           {"list(range(9, 0, -4)) + [[4, 5][-1], len([1, 1])]", "9 5 1 5 2"},
           {"round(2.5), math.ceil(2.1), int(-2.9), abs(-3), min(4, 2), max(a)", "2 3 -2 3 2 8"}}) {
    EXPECT_EQ(values_of(text), expected) << text;
  }
}

TEST(Formula, AFaultNamesItsColumnAndNothingIsEverRun) {
  for (const auto& [text, expected] : std::vector<std::pair<std::string, const char*>>{
           {"1 + b", "column 5: unknown name 'b'"},
           {"1 && 2", "column 3: expected an operator or the end, and found '&&'; write 'and'"},
           {"(1 + 2", "column 7: expected ')'"},
           {"", "column 1: expected a value"},
           {"[1, 'a]", "column 5: this text has no closing quote"},
           {"__import__('os')", "column 1: unknown function '__import__'"},
           {"4 // 0", "column 3: this divides by zero"},
           {"2 ** 2 ** 40", "does not fit in 64 bits"},
           {"'a' * 2", "needs a number, not a text"},
           {"range(10 ** 15)", "a list may have up to"},
           {"[sum(range(9000)) for i in range(9000)]", "takes too long"},
           {"a", "cannot use a knob"},
           {std::string(5000, '('), "nested too deeply"},
           {std::string(5000, '-') + "1", "nested too deeply"}}) {
    EXPECT_THAT(testing::input_error([&own = text] { return values_of(own); }), HasSubstr(expected));
  }
}

TEST(Formula, AConfigThatDividesByZeroIsNotValid) {
  const Space space =
      constrained_space(scope.knobs, {formula("24 % a == 0"), formula("mode == 'x' or a > 3")});
  EXPECT_EQ(space.size().count, 3);
  EXPECT_FALSE(space.valid({0, 0}));
  EXPECT_FALSE(space.valid({1, 1}));
}

TEST(Formula, AnEmptySpaceNamesTheConstraintThatEmptiesIt) {
  try {
    static_cast<void>(
        constrained_space(scope.knobs, {formula("a > 3"), formula("a < 8"), formula("a != 1")}));
    FAIL();
  } catch (const InputError& error) {
    EXPECT_EQ(error.place().value().line, "a < 8");
  }
}

} // namespace
} // namespace ridgeline
