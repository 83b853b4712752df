// The CUDA driver, bound at run time, with owners for its handles and a stream that times work.
#pragma once

#include "core/device/backend/cuda/signatures.h"
#include "core/device/backend/gpu/context.h"

#include <functional>

namespace ridgeline::cuda {

RIDGELINE_DRIVER_CONSTANTS(RIDGELINE_DEFINE)

struct Driver {
  Driver();
  RIDGELINE_DRIVER_FUNCTIONS(RIDGELINE_DECLARE)
  int version = 0; // 12040 for CUDA 12.4.
};

// Initialised. Throws gpu::Unavailable.
[[nodiscard]] const Driver& driver();
// Throws OverLimit for an error that means so and leaves the context sound, and WorkError for any other.
void check(int result, const char* doing);

using Owned = std::unique_ptr<void, int (*)(Handle)>;

[[nodiscard]] gpu::GpuInfo describe_gpu(int device);
[[nodiscard]] std::string bus_id(int device);

class Stream {
public:
  Stream();

  [[nodiscard]] Handle handle() const { return stream_.get(); }
  void wait(const char* doing) const;
  // The time between two events around what `enqueue` queues. If `gated`, the stream is held until all of it
  // is queued, so the host's delay in launching does not count. If `enqueue` waits for the device, the stream
  // is let go after a while, and `gated` is cleared.
  [[nodiscard]] double time_s(bool& gated, const std::function<void()>& enqueue);

private:
  Owned stream_;
  Owned start_;
  Owned end_;
  Owned gate_; // A counter in pinned memory.
  Address gate_address_ = 0;
  unsigned turn_ = 0;
  bool can_gate_ = true;
};

class DeviceMemory final : public gpu::Memory {
public:
  DeviceMemory(const Stream& stream, std::int64_t bytes, std::int64_t guard_bytes);
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;
  ~DeviceMemory() override;

  void write(std::int64_t offset, std::span<const char> data) override;
  void read(std::int64_t offset, std::span<char> data) override;
  void copy_from(Memory& other, std::int64_t bytes) override;

  friend Address address_of(const gpu::Memory& memory);

private:
  const Stream& stream_;
  Address whole_ = 0;
  Address start_ = 0;
};

[[nodiscard]] Address address_of(const gpu::Memory& memory);
// As the libraries take it.
[[nodiscard]] void* pointer_to(const gpu::Memory& memory);

// Times calls on a stream. The first is never gated, since it may load code or allocate.
template <typename Base>
class OnStream : public Base {
public:
  // `commands` is how many one call queues, at most. With 0, a call waits for the device.
  OnStream(Stream& stream, std::int64_t commands)
      : stream_(stream), commands_(commands), can_gate_(commands > 0 && commands <= max_commands) {}

  double time_s(std::int64_t calls) override {
    double total_s = 0;
    while (calls > 0) {
      const std::int64_t batch = !has_run_   ? 1
                                 : can_gate_ ? std::min(calls, max_commands / commands_)
                                             : calls;
      bool never = false;
      total_s += stream_.time_s(has_run_ ? can_gate_ : never, [&] {
        for (std::int64_t call = 0; call < batch; ++call) {
          this->run();
        }
      });
      has_run_ = true;
      calls -= batch;
    }
    return total_s;
  }

protected:
  [[nodiscard]] Stream& stream() const { return stream_; }

private:
  // A stream's queue holds about a thousand commands, and a launch waits once it is full.
  static constexpr std::int64_t max_commands = 256;

  Stream& stream_;
  std::int64_t commands_;
  bool can_gate_;
  bool has_run_ = false;
};

} // namespace ridgeline::cuda
