#include "core/backend/cpu/loaded_kernel.h"

#include "core/backend/cpu/machine.h"
#include "core/base/units.h"

#include <fmt/core.h>

#include <dlfcn.h>

namespace ridgeline::cpu {

Pool make_pool(int threads) {
  Pool pool(rl_pool_create(threads), rl_pool_destroy);
  if (!pool) {
    throw WorkError(fmt::format("cannot start {} threads", threads));
  }
  return pool;
}

LoadedKernel::LoadedKernel(const std::string& image, rl_pool& pool, const Arguments& arguments,
                           std::int64_t most_bytes)
    : pool_(pool), arguments_(arguments), file_(image),
      library_(dlopen(file_.path().c_str(), RTLD_NOW | RTLD_LOCAL), dlclose) {
  const auto* kernel =
      library_ ? static_cast<const rl_kernel*>(dlsym(library_.get(), "ridgeline_kernel")) : nullptr;
  if (kernel == nullptr) {
    throw WorkError(fmt::format("cannot load the kernel: {}", dlerror()));
  }
  allow_matrix_unit();
  const double bytes = static_cast<double>(kernel->shared_bytes) +
                       static_cast<double>(kernel->scratch_bytes) * static_cast<double>(kernel->threads);
  if (bytes <= static_cast<double>(most_bytes)) {
    instance_.reset(rl_create(kernel, &pool, arguments.all().data()));
  }
  if (!instance_) {
    throw OverLimit(
        fmt::format("the kernel needs {} of working memory, which is more than the device can spare",
                    format_bytes(bytes)));
  }
}

void LoadedKernel::flush_from_caches() {
  std::int64_t bytes = 0;
  const void* start = rl_memory(instance_.get(), &bytes);
  cpu::flush_from_caches(start, bytes);
}

} // namespace ridgeline::cpu
