// The vector functions and conversions, on every instruction set that can run here, against libm in f64 and
// against scalar conversions. RIDGELINE_TEST_SEEDS=N tries N times as many floats.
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

namespace ridgeline {
namespace {

template <typename T>
std::vector<T> mapped(const std::string& formula, const char* type, const std::string& isa,
                      const std::vector<T>& inputs) {
  const Task task =
      parse_task_text(fmt::format("--expr 'Y[i] = {}' i={} dtype={}", formula, inputs.size(), type));
  const std::size_t bytes = inputs.size() * sizeof(T);
  cpu::Arguments arguments;
  std::memcpy(arguments.add("X", bytes).data(), inputs.data(), bytes);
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

std::vector<float> spread_of_floats() {
  const char* more = std::getenv("RIDGELINE_TEST_SEEDS");
  const std::uint64_t step = (8191 / (more != nullptr ? std::stoi(more) : 1)) | 1;
  std::vector<float> values{-0.0F, 1, -1, INFINITY, -INFINITY, 88.7F, 88.8F, -103.9F};
  for (std::uint64_t bits = 0; bits <= UINT32_MAX; bits += step) {
    values.push_back(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
  }
  // Here a sine or a cosine is nearly 0, and the other nearly 1.
  for (int quarter_turns = 1; quarter_turns < 6000; ++quarter_turns) {
    values.push_back(static_cast<float>(quarter_turns * std::numbers::pi / 2));
  }
  return values;
}

struct Function {
  const char* name;
  double (*exact)(double);
  double max_ulps;
  // An error is counted in units of the last place of the result, or of this if it is larger.
  double (*minimum)(double x) = [](double) { return 0.0; };
};

double ulps(float found, double exact, double minimum) {
  if (const auto nearest = static_cast<float>(exact); !std::isfinite(nearest)) {
    return found == nearest || (std::isnan(found) && std::isnan(nearest)) ? 0 : INFINITY;
  }
  const double size = std::max({std::abs(exact), minimum, 0x1p-126});
  return std::isnan(found) ? INFINITY : std::abs(found - exact) / std::ldexp(1, std::ilogb(size) - 23);
}

TEST(Functions, StayWithinTheirDocumentedError) {
  const std::vector<float> inputs = spread_of_floats();
  for (const Function& function : std::vector<Function>{
           {"exp", [](double x) { return std::exp(x); }, 1.5},
           {"log", [](double x) { return std::log(x); }, 1.5},
           {"expm1", [](double x) { return std::expm1(x); }, 4},
           {"log1p", [](double x) { return std::log1p(x); }, 4},
           {"sin", [](double x) { return std::sin(x); }, 3},
           {"cos", [](double x) { return std::cos(x); }, 3},
           {"floor", [](double x) { return std::floor(x); }, 0},
           {"round", [](double x) { return std::nearbyint(x); }, 0},
           {"tanh", [](double x) { return std::tanh(x); }, 4},
           {"erf", [](double x) { return std::erf(x); }, 4},
           {"sigmoid", [](double x) { return 1 / (1 + std::exp(-x)); }, 3, [](double) { return 0x1p-102; }},
           {"gelu", [](double x) { return x == -INFINITY ? 0 : x * std::erfc(-x / std::sqrt(2.0)) / 2; }, 2,
            [](double x) { return std::isinf(x) ? 0 : std::abs(x); }},
       }) {
    for (const std::string& isa : cpu::supported_isas()) {
      const std::vector<float> outputs = mapped(fmt::format("{}(X[i])", function.name), "f32", isa, inputs);
      std::pair<double, float> worst;
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        worst = std::max(
            worst, {ulps(outputs[i], function.exact(inputs[i]), function.minimum(inputs[i])), inputs[i]});
      }
      fmt::print("{} on {}: {:.2f} ulp at {}, the worst of {} values\n", function.name, isa, worst.first,
                 worst.second, inputs.size());
      EXPECT_LE(worst.first, function.max_ulps) << function.name << " on " << isa;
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
