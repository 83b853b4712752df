// One CUDA or OpenCL device, opened: its memory, its queue and its clock. One thread uses it, and it outlives
// all that it makes. Every member throws WorkError, after which the device may be unusable until the process
// ends.
#pragma once

#include "core/device/backend/cpu/runnable.h"
#include "core/device/backend/gpu/binary.h"
#include "core/task/task.h"

#include <functional>
#include <span>

namespace ridgeline::gpu {

// A device, as its driver describes it.
struct GpuInfo {
  std::string model;
  std::string driver; // With its version.
  std::int64_t memory_bytes = 0;
  Target target;
  std::vector<std::string> vendors;
  bool has_energy = false;
};

// A driver or a compiler is absent, or does not work. Both texts are sentences.
class Unavailable : public WorkError {
public:
  Unavailable(const std::string& why, std::string how)
      : WorkError(why + " " + how), reason(why), remedy(std::move(how)) {}

  std::string reason;
  std::string remedy;
};

// A device buffer. Offsets may reach into its guard bands, and so may be negative. `read` and `write` wait.
class Memory {
public:
  virtual ~Memory() = default;

  virtual void write(std::int64_t offset, std::span<const char> data) = 0;
  virtual void read(std::int64_t offset, std::span<char> data) = 0;
  // From the start of another buffer of this context.
  virtual void copy_from(Memory& other, std::int64_t bytes) = 0;
};

// Copies between a buffer of its own on the host and one on the device.
class Transfer : public Runnable {
public:
  [[nodiscard]] virtual std::span<char> host() = 0;
  [[nodiscard]] virtual bool to_device() const = 0;
};

class Context {
public:
  virtual ~Context() = default;

  [[nodiscard]] virtual const GpuInfo& gpu_info() const = 0;
  // Aligned to 256 bytes, with `guard_bytes`, a multiple of 4096, before and after it. Throws OverLimit.
  [[nodiscard]] virtual std::unique_ptr<Memory> allocate(std::int64_t bytes, std::int64_t guard_bytes) = 0;
  // Throws BuildError.
  [[nodiscard]] virtual Binary compile(const Unit& unit) = 0;
  // `buffers` are the task's and then the unit's scratch. `constants` has the content of each __constant__
  // array among the binary's symbols. The result times itself by the device's events. Throws OverLimit.
  [[nodiscard]] virtual std::unique_ptr<Runnable> load(const Unit& unit, const Binary& binary,
                                                       std::span<Memory* const> buffers,
                                                       std::span<const std::span<const char>> constants) = 0;
  [[nodiscard]] virtual std::unique_ptr<Transfer> transfer(const Copy& copy, Memory& buffer) = 0;
  // Evicts all buffers from the last-level cache.
  virtual void flush_cache() = 0;

  // The vendor libraries' ways to do the task on these buffers.
  [[nodiscard]] virtual std::vector<std::unique_ptr<Vendor>> vendors(const Task& /*task*/,
                                                                     std::span<Memory* const> /*buffers*/) {
    return {};
  }
  // Clocks, power and temperature now, as a trial's metrics.
  [[nodiscard]] virtual std::map<std::string, double> sensors() { return {}; }
  // Gives a reader of the hardware's counters over one call, as a trial's metrics.
  using Counting = std::function<std::map<std::string, double>(Runnable&)>;
  [[nodiscard]] virtual Counting open_counters() {
    throw WorkError("OpenCL has no hardware counters; they are read on cpu and on CUDA devices");
  }
  // A counter that only rises, in steps up to a tenth of a second apart.
  [[nodiscard]] virtual std::optional<double> energy_j() { return std::nullopt; }
};

} // namespace ridgeline::gpu
