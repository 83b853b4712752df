// A built kernel, loaded into this process and bound to its arguments.
#pragma once

#include "core/base/error.h"
#include "core/base/files/file.h"
#include "core/device/backend/cpu/arguments.h"
#include "core/device/backend/cpu/runnable.h"
#include "core/runtime/runtime.h"

#include <optional>

namespace ridgeline::cpu {

using Pool = std::unique_ptr<rl_pool, decltype(&rl_pool_destroy)>;
// Throws WorkError.
[[nodiscard]] Pool make_pool(int threads);

// A kernel's working memory, zeroed. The largest block that is free is kept for the next kernel, since taking
// its page faults again can cost more than all of a trial's calls. One thread at a time may use these.
class WorkingMemory {
public:
  explicit WorkingMemory(std::size_t bytes);
  WorkingMemory(const WorkingMemory&) = delete;
  WorkingMemory& operator=(const WorkingMemory&) = delete;
  ~WorkingMemory();

  // Null if memory is short.
  [[nodiscard]] char* start() const { return block_.start; }

private:
  struct Block : rl_block {
    std::size_t bytes = 0;
  };
  static Block& spare();

  Block block_{};
};

class LoadedKernel final : public Runnable {
public:
  // `image` is an Artefact::image. The pool and the arguments must outlive it. `sizes` are those of every
  // call, for a kernel that takes any. Throws OverLimit or WorkError.
  LoadedKernel(const std::string& image, rl_pool& pool, const Arguments& arguments, std::int64_t max_bytes,
               std::vector<std::int64_t> sizes = {});

  void run() override { rl_run(instance_.get(), call_.data()); }
  void rest() override { rl_pool_rest(&pool_); }
  void reload_constants() override { rl_set_up(instance_.get(), arguments_.all().data()); }
  void flush_from_caches() override;

private:
  rl_pool& pool_;
  const Arguments& arguments_;
  std::vector<std::int64_t> sizes_;
  std::vector<void*> call_; // The varying arguments, and then the sizes.
  MemoryFile
      file_; // Stays open, since the loader would mistake a later file with the same path for this one.
  std::unique_ptr<void, int (*)(void*)> library_;
  std::optional<WorkingMemory> memory_;
  std::unique_ptr<rl_instance, decltype(&rl_destroy)> instance_{nullptr, rl_destroy};
};

} // namespace ridgeline::cpu
