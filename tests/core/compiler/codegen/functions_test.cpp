// The vector functions and conversions, on every instruction set that can run here, against libm in a wider
// type and against scalar conversions. RIDGELINE_TEST_SEEDS=N tries N times as many values.
#include "core/base/half.h"
#include "core/compiler/codegen/llvm/compile.h"
#include "core/compiler/schedule/cpu/scheduler.h"
#include "core/device/backend/cpu/loaded_kernel.h"
#include "core/device/backend/cpu/machine.h"
#include "core/task/task.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <cstring>
#include <numbers>
#include <numeric>
#include <random>

namespace ridgeline {
namespace {

template <typename T>
std::vector<T> mapped(const std::string& formula, const char* type, const std::string& isa,
                      const std::vector<T>& inputs, const std::vector<T>& others = {}) {
  const Task task =
      parse_task_text(fmt::format("--expr 'Y[i] = {}' i={} dtype={}", formula, inputs.size(), type));
  const std::size_t bytes = inputs.size() * sizeof(T);
  cpu::Arguments arguments;
  std::memcpy(arguments.add("X", bytes).data(), inputs.data(), bytes);
  if (!others.empty()) {
    std::memcpy(arguments.add("Z", bytes).data(), others.data(), bytes);
  }
  const char* output = arguments.add("Y", bytes).data();
  const schedule::Scheduler scheduler(task.program(), {.isa = isa});
  const cpu::Pool pool = cpu::make_pool(1);
  cpu::LoadedKernel(codegen::build(scheduler.plan(scheduler.prior().seed_configs.at(0))).image, *pool,
                    arguments, 1 << 30)
      .run();
  std::vector<T> outputs(inputs.size());
  std::memcpy(outputs.data(), output, bytes);
  return outputs;
}

int density() {
  const char* more = std::getenv("RIDGELINE_TEST_SEEDS");
  return more != nullptr ? std::stoi(more) : 1;
}

template <typename T>
constexpr const char* dtype_of = sizeof(T) == 4 ? "f32" : "f64";

template <typename T>
std::vector<T> special_values() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> values{Limits::quiet_NaN()};
  for (const T size : {T(0), Limits::denorm_min(), Limits::min(), T(0.5), std::nextafter(T(1), T(0)), T(1),
                       std::nextafter(T(1), T(2)), T(2), T(2.5), T(3), 1 / Limits::epsilon() - T(0.5),
                       1 / Limits::epsilon() + 1, 2 / Limits::epsilon(), Limits::max(), Limits::infinity()}) {
    values.insert(values.end(), {size, -size});
  }
  return values;
}

std::vector<float> spread_of_floats() {
  std::vector<float> values = special_values<float>();
  values.insert(values.end(), {88.7F, 88.8F, -103.9F});
  for (std::uint64_t bits = 0; bits <= UINT32_MAX; bits += (8191 / density()) | 1) {
    values.push_back(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
  }
  // Here a sine or a cosine is nearly 0, and the other nearly 1.
  for (int quarter_turns = 1; quarter_turns < 6000; ++quarter_turns) {
    values.push_back(static_cast<float>(quarter_turns * std::numbers::pi / 2));
  }
  return values;
}

// Few bit patterns are of a moderate size, so most values are drawn where the functions bend.
std::vector<double> spread_of_doubles() {
  Random random(1);
  std::uniform_real_distribution<double> unit(-1, 1);
  std::vector<double> values = special_values<double>();
  values.insert(values.end(), {709.78, 709.79, -745.13, -745.14});
  for (int i = 0; i < 20'000 * density(); ++i) {
    const auto quarter_turns = static_cast<long double>(random() % (i % 2 == 0 ? 1000 : 6'000'000));
    values.insert(values.end(),
                  {std::bit_cast<double>(random()), std::bit_cast<double>(random() >> 12), unit(random),
                   9 * unit(random), 750 * unit(random), std::ldexp(unit(random), i % 90 - 60),
                   std::copysign(1, unit(random)) + std::ldexp(unit(random), -(i % 53)),
                   static_cast<double>(quarter_turns * std::numbers::pi_v<long double> / 2)});
  }
  return values;
}

// In units of the last place of the result, or of `minimum` if that is larger.
template <typename T>
double ulps(T found, long double exact, long double minimum = 0) {
  using Limits = std::numeric_limits<T>;
  if (const auto nearest = static_cast<T>(exact); !std::isfinite(nearest)) {
    return found == nearest || (std::isnan(found) && std::isnan(nearest)) ? 0 : INFINITY;
  }
  const long double size = std::max<long double>({std::abs(exact), minimum, Limits::min()});
  return std::isnan(found) ? INFINITY
                           : static_cast<double>(
                                 std::ldexp(std::abs(found - exact), Limits::digits - 1 - std::ilogb(size)));
}

template <typename Wide>
struct Function {
  const char* name;
  Wide (*exact)(Wide);
  double max_ulps;
  Wide (*minimum)(Wide x) = [](Wide) { return Wide(0); };
};

template <typename T, typename Wide>
void expect_documented_errors(const std::vector<T>& inputs) {
  for (const Function<Wide>& function : std::vector<Function<Wide>>{
           {"exp", [](Wide x) { return std::exp(x); }, 1.5},
           {"log", [](Wide x) { return std::log(x); }, 1.5},
           {"expm1", [](Wide x) { return std::expm1(x); }, 4},
           {"log1p", [](Wide x) { return std::log1p(x); }, 4},
           {"sin", [](Wide x) { return std::sin(x); }, 3},
           {"cos", [](Wide x) { return std::cos(x); }, 3},
           {"floor", [](Wide x) { return std::floor(x); }, 0},
           {"round", [](Wide x) { return std::nearbyint(x); }, 0},
           {"tanh", [](Wide x) { return std::tanh(x); }, 4},
           {"erf", [](Wide x) { return std::erf(x); }, 4},
           {"sigmoid", [](Wide x) { return 1 / (1 + std::exp(-x)); }, 3,
            [](Wide) { return Wide(sizeof(T) == 4 ? 0x1p-102 : 0); }},
           {"gelu", [](Wide x) { return x == -INFINITY ? 0 : x * std::erfc(-x / std::sqrt(Wide(2))) / 2; }, 2,
            [](Wide x) { return std::isinf(x) ? 0 : std::abs(x); }},
       }) {
    std::vector<Wide> exact(inputs.size());
    std::ranges::transform(inputs, exact.begin(), function.exact);
    for (const std::string& isa : cpu::supported_isas()) {
      const std::vector<T> outputs = mapped(fmt::format("{}(X[i])", function.name), dtype_of<T>, isa, inputs);
      std::pair<double, T> worst;
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        worst = std::max(worst, {ulps(outputs[i], exact[i], function.minimum(inputs[i])), inputs[i]});
      }
      fmt::print("{} in {} on {}: {:.2f} ulp at {}, the worst of {} values\n", function.name, dtype_of<T>,
                 isa, worst.first, worst.second, inputs.size());
      EXPECT_LE(worst.first, function.max_ulps) << function.name << " on " << isa;
    }
  }
}

TEST(Functions, StayWithinTheirDocumentedErrorInF32) {
  expect_documented_errors<float, double>(spread_of_floats());
}

TEST(Functions, StayWithinTheirDocumentedErrorInF64) {
  expect_documented_errors<double, long double>(spread_of_doubles());
}

template <typename T>
void expect_right_powers(double max_ulps) {
  std::vector<T> bases;
  std::vector<T> exponents;
  for (const T base : special_values<T>()) {
    for (const T exponent : special_values<T>()) {
      bases.push_back(base);
      exponents.push_back(exponent);
    }
  }
  // The results span the whole range, since the error grows with the size of their logarithm.
  Random random(2);
  std::uniform_real_distribution<T> unit(-1, 1);
  const T reach = -1.01F * std::log(std::numeric_limits<T>::denorm_min());
  for (int i = 0; i < 100'000 * density(); ++i) {
    const T size = i % 3 == 0 ? std::exp(reach * unit(random))
                              : 1 + std::ldexp(unit(random), i % 3 == 1 ? 0 : -(i % 50));
    const T exponent = reach * unit(random) / std::log(size);
    bases.push_back(i % 4 == 0 ? -size : size);
    exponents.push_back(i % 8 == 0 ? std::round(exponent) : exponent);
  }
  std::vector<long double> exact(bases.size());
  std::ranges::transform(bases, exponents, exact.begin(),
                         [](long double x, long double y) { return std::pow(x, y); });
  for (const std::string& isa : cpu::supported_isas()) {
    const std::vector<T> outputs = mapped("pow(X[i], Z[i])", dtype_of<T>, isa, bases, exponents);
    std::tuple<double, T, T> worst;
    for (std::size_t i = 0; i < bases.size(); ++i) {
      const bool has_sign = std::isnan(exact[i]) || std::signbit(outputs[i]) == std::signbit(exact[i]);
      worst = std::max(worst, {has_sign ? ulps(outputs[i], exact[i]) : INFINITY, bases[i], exponents[i]});
    }
    const auto [error, base, exponent] = worst;
    fmt::print("pow in {} on {}: {:.2f} ulp at {} and {}\n", dtype_of<T>, isa, error, base, exponent);
    EXPECT_LE(error, max_ulps) << isa;
  }
}

TEST(Functions, PowIsAccurateAndHasTheSpecialCasesOfC) {
  expect_right_powers<float>(0.51);
  expect_right_powers<double>(2);
}

TEST(Functions, KeepTheSignOfZero) {
  for (const char* name : {"expm1", "log1p", "sin", "tanh", "erf"}) {
    for (const std::string& isa : cpu::supported_isas()) {
      EXPECT_THAT(mapped<double>(fmt::format("1 / {}(X[i])", name), "f64", isa, {0.0, -0.0}),
                  ::testing::ElementsAre(INFINITY, -INFINITY))
          << name << " on " << isa;
      EXPECT_THAT(mapped<float>(fmt::format("1 / {}(X[i])", name), "f32", isa, {0.0F, -0.0F}),
                  ::testing::ElementsAre(INFINITY, -INFINITY))
          << name << " in f32 on " << isa;
    }
  }
}

TEST(Functions, ASineNeverPassesOne) {
  std::vector<float> inputs{1.56F};
  while (inputs.back() < 1.58F) {
    inputs.push_back(std::nextafter(inputs.back(), 2.0F));
  }
  for (const std::string& isa : cpu::supported_isas()) {
    EXPECT_EQ(std::ranges::max(mapped("sin(X[i])", "f32", isa, inputs)), 1) << isa;
  }
}

TEST(Conversions, Round16BitValuesToTheNearestEven) {
  std::vector<std::uint16_t> inputs(1 << 16);
  std::iota(inputs.begin(), inputs.end(), 0);
  for (const auto& [type, decode, encode] :
       {std::tuple("f16", &from_f16, &to_f16), std::tuple("bf16", &from_bf16, &to_bf16)}) {
    for (const std::string& isa : cpu::supported_isas()) {
      // Every odd value then makes a tie or a near one, and the largest overflow.
      const std::vector<std::uint16_t> outputs = mapped("X[i] * 1.5", type, isa, inputs);
      for (const std::uint16_t bits : inputs) {
        const float exact = decode(bits) * 1.5F;
        ASSERT_TRUE(std::isnan(exact) ? std::isnan(decode(outputs[bits])) : outputs[bits] == encode(exact))
            << type << " on " << isa << ": " << bits;
      }
    }
  }
}

TEST(Conversions, RoundBytesToTheNearestEvenAndSaturate) {
  for (const std::string& isa : cpu::supported_isas()) {
    EXPECT_THAT(mapped<std::int8_t>("X[i] * 1.5", "i8", isa, {-128, -85, -3, -1, 1, 3, 85, 127}),
                ::testing::ElementsAre(-128, -128, -4, -2, 2, 4, 127, 127));
    EXPECT_THAT(mapped<std::uint8_t>("X[i] * 1.5 - 3", "u8", isa, {0, 3, 5, 171, 173, 255}),
                ::testing::ElementsAre(0, 2, 4, 254, 255, 255));
  }
}

} // namespace
} // namespace ridgeline
