#include "tests/support/cuda_host/cuda_host.h"

#include "core/base/error.h"
#include "tests/support/cuda_host/block.h"

#include <dlfcn.h>

#include <algorithm>
#include <span>

namespace ridgeline::testing {
namespace {

// As a real number of any size it is a NaN.
constexpr unsigned char unwritten = 0xff;

uint3 narrow(const Extent& extent) {
  return {static_cast<unsigned>(extent[0]), static_cast<unsigned>(extent[1]),
          static_cast<unsigned>(extent[2])};
}

} // namespace

HostModule::HostModule(const std::string& image) : file_(image) {
  void* library = dlopen(file_.path().c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    throw WorkError(dlerror());
  }
  library_.reset(library, dlclose);
  entries_ = static_cast<const cuda_host::Entry*>(symbol("cuda_host_entries"));
  if (entries_ == nullptr) {
    throw WorkError("the image is not CUDA text compiled for the host");
  }
}

std::vector<std::string> HostModule::kernels() const {
  std::vector<std::string> names;
  for (const cuda_host::Entry* each = entries_; each->name != nullptr; ++each) {
    names.emplace_back(each->name);
  }
  return names;
}

const cuda_host::Entry& HostModule::entry(const std::string& kernel) const {
  for (const cuda_host::Entry* each = entries_; each->name != nullptr; ++each) {
    if (kernel == each->name) {
      return *each;
    }
  }
  throw WorkError("the module has no kernel named " + kernel);
}

std::vector<std::size_t> HostModule::parameter_sizes(const std::string& kernel) const {
  std::vector<std::size_t> sizes;
  for (const unsigned long* size = entry(kernel).parameter_sizes; *size != 0; ++size) {
    sizes.push_back(*size);
  }
  return sizes;
}

void HostModule::launch(const std::string& kernel, Extent grid, Extent block, std::int64_t shared_bytes,
                        void** parameters) {
  if (std::ranges::min(grid) < 1 || std::ranges::min(block) < 1 || volume(block) > 1024 || shared_bytes < 0 ||
      shared_bytes > cuda_host::max_dynamic_bytes) {
    throw WorkError("the launch of " + kernel + " is outside CUDA's limits");
  }
  const cuda_host::Entry& function = entry(kernel);
  auto& bridge = *static_cast<cuda_host::Bridge*>(symbol("cuda_host_bridge"));
  bridge.grid_size = narrow(grid);
  bridge.block_size = narrow(block);
  const std::span watched(bridge.dynamic_shared + shared_bytes, cuda_host::watched_bytes);
  std::ranges::fill(watched, unwritten);
  for (std::int64_t i = 0; i < volume(grid); ++i) {
    bridge.block = narrow({i % grid[0], i / grid[0] % grid[1], i / grid[0] / grid[1]});
    std::fill_n(bridge.dynamic_shared, shared_bytes, unwritten);
    run_block(bridge, function, parameters);
  }
  if (std::ranges::count(watched, unwritten) != cuda_host::watched_bytes) {
    throw WorkError(kernel + " wrote past its dynamic shared memory");
  }
}

void* HostModule::symbol(const std::string& name) {
  return dlsym(library_.get(), name.c_str());
}

} // namespace ridgeline::testing
