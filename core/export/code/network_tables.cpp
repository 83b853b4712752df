#include "core/export/code/network_tables.h"

#include "core/base/text.h"
#include "core/export/names.h"

#include <fmt/format.h>

#include <algorithm>

namespace ridgeline::exporting {
namespace {

std::string numbers(const std::vector<std::int64_t>& values) {
  return values.empty() ? "NULL" : fmt::format("(const int64_t[]){{{}}}", fmt::join(values, ", "));
}

std::string module_table(std::size_t position, const network::Code& code) {
  std::string launches;
  for (const Launch& launch : code.launches) {
    std::vector<std::int64_t> operands;
    std::ranges::transform(launch.operands, std::back_inserter(operands), &Operand::buffer);
    launches += fmt::format("\n    {{{}, {}, {}, {}, {}, {}}},", c_string(launch.kernel), launch.grid[0],
                            launch.block[0], launch.shared_bytes, operands.size(), numbers(operands));
  }
  return fmt::format(
      "static _Alignas(16) const char code_{0}[] = {1};\n"
      "static const rl_module module_{0} = {{code_{0}, {2}, (const rl_launch[]){{{3}}}, {4}}};\n",
      position, c_string(code.image), code.launches.size(), launches, code.status);
}

std::string step_row(const network::Step& step, bool is_cpu) {
  const std::map<std::string, std::string> vendors{
      {"", "NULL"}, {"oneDNN", "&rl_onednn"}, {"cuDNN", "&rl_cudnn"}, {"cuBLAS", "&rl_cublas"}};
  std::vector<std::string> places;
  for (const rl_place& place : step.places) {
    places.push_back(fmt::format("{{{}, {}, {}}}", place.home, place.offset, place.bytes));
  }
  const std::string code = step.code < 0 ? "NULL, NULL"
                           : is_cpu      ? fmt::format("&rl_kernel_{}, NULL", step.code)
                                         : fmt::format("NULL, &module_{}", step.code);
  return fmt::format("    {{{}, {}, {}, {}, {}, {}, (const rl_place[]){{{}}}}},\n", c_string(step.name),
                     step.kind, code, vendors.at(step.vendor), numbers(step.numbers), places.size(),
                     join(places, ", "));
}

} // namespace

std::string network_tables(const network::Frame& frame, const network::Package& package,
                           std::int64_t weights_bytes) {
  const bool is_cpu = frame.driver == "cpu";
  std::string text;
  for (std::size_t i = 0; i < package.codes.size(); ++i) {
    text +=
        is_cpu ? fmt::format("extern const rl_kernel rl_kernel_{};\n", i) : module_table(i, package.codes[i]);
  }
  std::vector<std::string> plans;
  for (const network::Sequence& sequence : package.sequences) {
    text += fmt::format("\nstatic const rl_step steps_{}[] = {{\n", sequence.batch);
    for (const network::Step& step : sequence.steps) {
      text += step_row(step, is_cpu);
    }
    text += "};\n";
    plans.push_back(fmt::format("{{{0}, {1}, steps_{0}}}", sequence.batch, sequence.steps.size()));
  }
  const auto [fixed, each] = frame.argument_bytes();
  return text +
         fmt::format(
             "\nstatic const rl_network network = {{\n    &rl_{}_driver, {}, {}, {}, rl_weights, {}, {}, "
             "{}, {},\n    {}, {},\n    {}, (const rl_plan[]){{{}}}}};\n",
             frame.driver, frame.threads, c_string(frame.device_model), frame.device_index, weights_bytes,
             package.arena_bytes, frame.inputs.size(), fixed.size(), numbers(fixed), numbers(each),
             plans.size(), join(plans, ", "));
}

} // namespace ridgeline::exporting
