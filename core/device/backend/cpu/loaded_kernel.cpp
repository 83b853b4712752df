#include "core/device/backend/cpu/loaded_kernel.h"

#include "core/base/units.h"
#include "core/device/backend/cpu/machine.h"

#include <fmt/core.h>

#include <cstring>
#include <dlfcn.h>
#include <utility>

namespace ridgeline::cpu {

namespace {

constexpr std::size_t min_kept_bytes = 16 << 20;
constexpr std::int64_t image_page_bytes = 4096;

} // namespace

Pool make_pool(int threads) {
  Pool pool(rl_pool_create(threads), rl_pool_destroy);
  if (!pool) {
    throw WorkError(fmt::format("cannot start {} threads", threads));
  }
  return pool;
}

WorkingMemory::Block& WorkingMemory::spare() {
  static Block block{};
  return block;
}

WorkingMemory::WorkingMemory(std::size_t bytes) {
  if (bytes >= min_kept_bytes) {
    block_ = std::exchange(spare(), {});
  }
  if (block_.start != nullptr && block_.bytes >= bytes) {
    std::memset(block_.start, 0, bytes);
  } else {
    rl_block_destroy(block_);
    block_ = {rl_block_create(bytes), bytes};
  }
}

WorkingMemory::~WorkingMemory() {
  if (block_.bytes >= min_kept_bytes && block_.start != nullptr && block_.bytes > spare().bytes) {
    std::swap(block_, spare());
  }
  rl_block_destroy(block_);
}

LoadedKernel::LoadedKernel(const std::string& image, rl_pool& pool, const Arguments& arguments,
                           std::int64_t max_bytes, std::vector<std::int64_t> sizes)
    : pool_(pool), arguments_(arguments), sizes_(std::move(sizes)),
      call_(arguments.varying().begin(), arguments.varying().end()), file_(image),
      library_(dlopen(file_.path().c_str(), RTLD_NOW | RTLD_LOCAL), dlclose) {
  const auto* kernel =
      library_ ? static_cast<const rl_kernel*>(dlsym(library_.get(), "ridgeline_kernel")) : nullptr;
  if (kernel == nullptr) {
    throw WorkError(fmt::format("cannot load the kernel: {}", dlerror()));
  }
  call_.push_back(sizes_.data());
  allow_matrix_unit();
  const double bytes = static_cast<double>(kernel->shared_bytes) +
                       static_cast<double>(kernel->scratch_bytes) * static_cast<double>(kernel->threads);
  if (bytes <= static_cast<double>(max_bytes)) {
    const std::int64_t shared_bytes =
        (kernel->shared_bytes + image_page_bytes - 1) / image_page_bytes * image_page_bytes;
    if (char* start = memory_.emplace(shared_bytes + rl_scratch_bytes(kernel)).start()) {
      instance_.reset(rl_create_in(kernel, &pool, arguments.all().data(), start, start + shared_bytes));
    }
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
