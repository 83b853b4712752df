#include "core/base/half.h"
#include "core/device/service/runner/check/expected.h"
#include "core/device/service/runner/check/fill.h"

#include <gmock/gmock.h>

#include <cmath>
#include <set>

namespace ridgeline::measure {
namespace {

using testing::HasSubstr;
using testing::Optional;

template <typename T>
std::span<char> bytes(std::vector<T>& values) {
  return {reinterpret_cast<char*>(values.data()), values.size() * sizeof(T)};
}

Buffer output(Type type, std::int64_t count) {
  return {
      .name = "y", .type = type, .count = count, .role = Buffer::Role::output, .fill = Buffer::Fill::none};
}

TEST(Expected, OneHugeElementDoesNotHideAnErrorInTheOthers) {
  std::vector<float> answer(3000, 1);
  answer[5] = 1e12;
  answer[6] = 0;
  const Expected expected(output(Type::f32, 3000), {}, bytes(answer));
  std::vector<float> found = answer;
  found[6] = 5e-5;
  EXPECT_EQ(expected.fault(bytes(found)), std::nullopt);
  found.back() = 1.001;
  EXPECT_THAT(expected.fault(bytes(found)), Optional(HasSubstr("y[2999] is 1.001")));
}

TEST(Expected, InfinitiesAndNansMustBeWhereTheAnswerHasThem) {
  std::vector<double> answer{1, HUGE_VAL, NAN};
  const Expected expected(output(Type::f64, 3), {}, bytes(answer));
  for (std::vector<double> found :
       {std::vector<double>{NAN, HUGE_VAL, NAN}, {1, 1e300, NAN}, {1, -HUGE_VAL, NAN}, {1, HUGE_VAL, 0}}) {
    EXPECT_THAT(expected.fault(bytes(found)), Optional(HasSubstr("1 of 3 elements is wrong")));
  }
  std::vector<double> found{1, HUGE_VAL, -NAN};
  EXPECT_EQ(expected.fault(bytes(found)), std::nullopt);
}

TEST(Expected, PoisonIsWrongEverywhereInEveryType) {
  for (const std::string& name : all_type_names()) {
    const Type type = parse_type(name).value();
    Buffer buffer = output(type, 5000);
    std::vector<char> data(buffer.bytes());
    fill_buffer({.type = type,
                 .count = buffer.count,
                 .low = is_signed(type) ? -128.0 : 0,
                 .high = is_signed(type) ? 128.0 : 256},
                1, data);
    const Expected expected(buffer, {}, data);
    expected.poison(data);
    EXPECT_THAT(expected.fault(data), Optional(HasSubstr("y[0] was never written; 5000 of 5000"))) << name;
  }
}

TEST(Expected, LargeWholeNumbersAreComparedExactly) {
  std::vector<std::uint64_t> answer{UINT64_MAX};
  std::vector<std::uint64_t> found{UINT64_MAX - 1};
  EXPECT_THAT(Expected(output(Type::u64, 1), {}, bytes(answer)).fault(bytes(found)),
              Optional(HasSubstr("is 18446744073709551614, but should be 18446744073709551615")));
}

TEST(Fill, RandomValuesCoverTheirRangeAndFollowTheSeed) {
  std::vector<std::int16_t> whole(1 << 20);
  fill_buffer({.type = Type::i16, .count = std::ssize(whole), .low = -2, .high = 3}, 1, bytes(whole));
  EXPECT_THAT(std::set(whole.begin(), whole.end()), testing::ElementsAre(-2, -1, 0, 1, 2));

  const auto reals = [](std::uint64_t seed) {
    std::vector<float> values(1 << 20);
    fill_buffer({.count = std::ssize(values), .low = 2, .high = 4}, seed, bytes(values));
    return values;
  };
  const std::vector<float> values = reals(1);
  EXPECT_NEAR(std::ranges::min(values), 2, 1e-4);
  EXPECT_NEAR(std::ranges::max(values), 4, 1e-4);
  EXPECT_GT(std::set(values.begin(), values.end()).size(), 900000);
  EXPECT_TRUE(values == reals(1) && values != reals(2));
}

TEST(Half, EveryValueSurvivesAndTiesGoToEven) {
  for (std::uint16_t bits = 0; bits <= 0x7c00; ++bits) {
    ASSERT_EQ(to_f16(from_f16(bits)), bits);
    ASSERT_EQ(to_f16(-from_f16(bits)), bits | 0x8000);
    if (bits < 0x7bff) {
      ASSERT_EQ(to_f16((from_f16(bits) + from_f16(bits + 1)) / 2), bits + bits % 2);
    }
  }
  EXPECT_EQ(from_f16(0x7bff), 65504);
  EXPECT_EQ(to_f16(65520), 0x7c00);
  EXPECT_EQ(from_bf16(to_bf16(257)), 256);
  EXPECT_TRUE(std::isnan(from_f16(to_f16(NAN))) && std::isnan(from_bf16(to_bf16(NAN))));
}

} // namespace
} // namespace ridgeline::measure
