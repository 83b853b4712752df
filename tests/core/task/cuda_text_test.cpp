// The CUDA texts of the sweeps and the example, run on the host against sums worked out here.
#include "core/task/task.h"
#include "core/task/user_kernel/kernel.h"
#include "tests/support/cuda_host/cuda_host.h"

#include <gmock/gmock.h>

#include <cstring>
#include <deque>

namespace ridgeline {
namespace {

// `prepare` sees the module before the launch.
void run(
    const SourceKernel& kernel, const std::string& config_text, std::vector<void*> buffers,
    const std::function<void(testing::HostModule&)>& prepare = [](auto&) {}) {
  const Config config = kernel.space.parse(config_text, kernel.usual);
  std::string source;
  for (const auto& [name, value] : macros_of(kernel, config)) {
    source += "#define " + name + " " + value + "\n";
  }
  const std::string name = name_of(kernel, kernel.call, config);
  testing::HostModule module(testing::compile_for_host(source + kernel.source, {name}, {}));
  std::deque<std::string> scalars;
  std::vector<void*> parameters;
  for (const Parameter& parameter : kernel.parameters) {
    parameters.push_back(parameter.value
                             ? scalars.emplace_back(bytes_of(parameter.type, parameter.value(config))).data()
                             : static_cast<void*>(&buffers.at(parameters.size())));
  }
  prepare(module);
  const Geometry geometry = kernel.call.geometry(config);
  module.launch(name, geometry.grid, geometry.block, geometry.shared_bytes, parameters.data());
}

std::vector<float> ramp(std::size_t count) {
  std::vector<float> values(count);
  for (std::size_t i = 0; i < count; ++i) {
    values[i] = static_cast<float>(i % 37);
  }
  return values;
}

TEST(CudaText, TheSumAndTheTriadCoverRowsThatNoSizeDivides) {
  for (const std::size_t xi : {44, 45}) {
    const std::string keys = " language=cuda xo=5 k=11 bx=3 tx=8 vec=4 xi=" + std::to_string(xi);
    std::vector<float> a = ramp(5 * 11 * xi);
    std::vector<float> sums(5 * xi);
    std::vector<float> fourfold;
    for (std::size_t i = 0; i < a.size(); ++i) {
      sums[i / (11 * xi) * xi + i % xi] += a[i];
      fourfold.push_back(4 * a[i]);
    }
    std::vector<float> b(sums.size(), -1);
    run(*parse_task_text("bandwidth pattern=sum" + keys).kernel(), "vec=4", {a.data(), b.data()});
    EXPECT_EQ(b, sums);
    b.assign(a.size(), -1);
    run(*parse_task_text("bandwidth pattern=triad" + keys).kernel(), "vec=4", {a.data(), a.data(), b.data()});
    EXPECT_EQ(b, fourfold);
  }
}

TEST(CudaText, TheStencilExampleWeighsEachPixelsNeighbours) {
  constexpr int n = 70;
  std::vector<float> image = ramp(std::size_t{n} * n);
  const std::vector<float> weights = ramp(25);
  std::vector<float> expected(image.size());
  for (int at = 0; at < n * n; ++at) {
    for (int i = 0; i < 25; ++i) {
      const int row = at / n + i / 5 - 2;
      const int column = at % n + i % 5 - 2;
      expected[at] +=
          row >= 0 && row < n && column >= 0 && column < n ? weights[i] * image[row * n + column] : 0;
    }
  }
  const auto kernel = parse_task({EXAMPLES "/stencil.cu", "n=70"}).kernel();
  for (const char* config : {"BX=32,BY=2,ROWS=4,PAD=1", "BX=64,BY=16,ROWS=16,PAD=0"}) {
    std::vector<float> result(image.size(), -1);
    run(*kernel, config, {image.data(), result.data()}, [&](testing::HostModule& module) {
      std::memcpy(module.symbol("weights"), weights.data(), 25 * sizeof(float));
    });
    EXPECT_EQ(result, expected) << config;
  }
}

} // namespace
} // namespace ridgeline
