// run_opencl_case TASK gpu|small|processor CONFIG [FROM TO]
// Runs one generated kernel on the first OpenCL device, after putting TO for each FROM in its source. It is a
// program of its own because a process chooses its OpenCL drivers only once.
#include "core/device/backend/opencl/opencl.h"
#include "tests/core/compiler/codegen/gpu/support/run.h"

#include <iostream>

int main(int count, char** words) {
  using namespace ridgeline;
  const std::vector<std::string> arguments(words + 1, words + count);
  const Target target = testing::opencl_target(arguments.at(1) == "processor");
  testing::Case generated = testing::make_case(
      parse_task_text(arguments.at(0)),
      arguments[1] == "small" ? testing::with_little_shared_memory(target) : target, arguments.at(2));
  std::string& source = generated.unit.source;
  for (std::size_t at = 0; arguments.size() == 5 && (at = source.find(arguments[3], at)) != std::string::npos;
       at += arguments[4].size()) {
    source.replace(at, arguments[3].size(), arguments[4]);
  }
  const auto context = opencl::open_context(0);
  const std::string fault = testing::fault_on_device(*context, generated);
  std::cout << context->gpu_info().model << ": " << (fault.empty() ? "right" : fault) << "\n";
}
