#include "core/device/backend/cuda/driver.h"

#include "core/device/backend/gpu/shared_library.h"

#include <fmt/core.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace ridgeline::cuda {
namespace {

constexpr int oldest_version = 12000;
// Queueing a whole batch takes about a millisecond.
constexpr std::chrono::milliseconds longest_queueing(250);

std::string describe_error(const Driver& cu, int result) {
  const char* name = nullptr;
  const char* text = nullptr;
  cu.cuGetErrorName(result, &name);
  cu.cuGetErrorString(result, &text);
  return fmt::format("{} ({})", text == nullptr ? "an unknown error" : text,
                     name == nullptr ? std::to_string(result) : name);
}

[[noreturn]] void refuse(const Driver& cu, int result) {
  switch (result) {
  case no_device:
    throw gpu::Unavailable("NVIDIA's driver finds no GPU.",
                           "Check that nvidia-smi lists one, that CUDA_VISIBLE_DEVICES does not hide it, and "
                           "that a container was started with --gpus.");
  case stub_library:
    throw gpu::Unavailable("The libcuda.so.1 that was found is the CUDA Toolkit's stub, not a driver.",
                           "Take the stubs folder out of LD_LIBRARY_PATH, and install NVIDIA's driver.");
  case driver_mismatch:
    throw gpu::Unavailable("NVIDIA's library and its kernel module are of different versions.",
                           "Restart the machine, as is needed after the driver is upgraded.");
  default:
    throw gpu::Unavailable(fmt::format("NVIDIA's driver does not start: {}.", describe_error(cu, result)),
                           "See whether nvidia-smi works, and reinstall the driver if it does not.");
  }
}

Owned make_event() {
  Handle event = nullptr;
  check(driver().cuEventCreate(&event, 0), "making an event");
  return {event, driver().cuEventDestroy_v2};
}

// Its end opens the gate, even if a launch throws. A library, a profiler or a full queue can make a launch
// wait for the device, which waits for the gate; so the gate also opens by itself, and clears `in_time`.
std::jthread keep_gate(unsigned& gate, unsigned turn, bool& in_time) {
  return std::jthread([&gate, turn, &in_time](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop, longest_queueing, [] { return false; });
    in_time = stop.stop_requested();
    std::atomic_ref(gate).store(turn);
  });
}

} // namespace

Driver::Driver() {
  const gpu::SharedLibrary library({"libcuda.so.1"});
  if (!library) {
    throw gpu::Unavailable(
        "NVIDIA's driver, libcuda.so.1, is not installed.",
        "Install it if this machine has an NVIDIA GPU; a container also needs --gpus. With "
        "no GPU, --device cuda:sm_90 --compile-only still builds configs.");
  }
  library.bind(cuDriverGetVersion, "cuDriverGetVersion");
  if (cuDriverGetVersion(&version) == 0 && version < oldest_version) {
    throw gpu::Unavailable(
        fmt::format("NVIDIA's driver is for CUDA {}.{}, and Ridgeline needs 12.0 or later.", version / 1000,
                    version % 1000 / 10),
        "Upgrade the driver.");
  }
  RIDGELINE_DRIVER_FUNCTIONS(RIDGELINE_BIND)
  if (const int result = cuInit(0); result != 0) {
    refuse(*this, result);
  }
}

const Driver& driver() {
  static const Driver bound;
  return bound;
}

void check(int result, const char* doing) {
  if (result == 0) {
    return;
  }
  const std::string message = fmt::format("{}: {}", doing, describe_error(driver(), result));
  if (result == out_of_memory || result == out_of_resources) {
    throw OverLimit(message);
  }
  throw WorkError(message);
}

Stream::Stream()
    : stream_(nullptr, driver().cuStreamDestroy_v2), start_(make_event()), end_(make_event()),
      gate_(nullptr, driver().cuMemFreeHost) {
  Handle made = nullptr;
  check(driver().cuStreamCreate(&made, stream_non_blocking), "making a stream");
  stream_.reset(made);
  check(driver().cuMemHostAlloc(&made, sizeof turn_, host_mapped), "pinning memory");
  gate_.reset(made);
  *static_cast<unsigned*>(made) = turn_;
  check(driver().cuMemHostGetDevicePointer_v2(&gate_address_, made, 0), "mapping pinned memory");
}

void Stream::wait(const char* doing) const {
  check(driver().cuStreamSynchronize(handle()), doing);
}

double Stream::time_s(bool& gated, const std::function<void()>& enqueue) {
  const Driver& cu = driver();
  if (gated && can_gate_) {
    // Some virtual GPUs cannot wait on memory. An error of any other kind comes up again below.
    can_gate_ = cu.cuStreamWaitValue32_v2(handle(), gate_address_, ++turn_, wait_at_least) == 0;
  }
  {
    const std::jthread keeper =
        gated && can_gate_ ? keep_gate(*static_cast<unsigned*>(gate_.get()), turn_, gated) : std::jthread();
    check(cu.cuEventRecord(start_.get(), handle()), "recording an event");
    enqueue();
    check(cu.cuEventRecord(end_.get(), handle()), "running the kernel");
  }
  wait("running the kernel");
  float time_ms = 0;
  check(cu.cuEventElapsedTime(&time_ms, start_.get(), end_.get()), "reading the events");
  return time_ms * 1e-3;
}

DeviceMemory::DeviceMemory(const Stream& stream, std::int64_t bytes, std::int64_t guard_bytes)
    : stream_(stream) {
  check(driver().cuMemAlloc_v2(&whole_, std::max<std::int64_t>(bytes + 2 * guard_bytes, 1)),
        "allocating a buffer");
  start_ = whole_ + guard_bytes;
}

DeviceMemory::~DeviceMemory() {
  driver().cuMemFree_v2(whole_);
}

void DeviceMemory::write(std::int64_t offset, std::span<const char> data) {
  check(driver().cuMemcpyHtoDAsync_v2(start_ + offset, data.data(), data.size(), stream_.handle()),
        "copying to the device");
  stream_.wait("copying to the device");
}

void DeviceMemory::read(std::int64_t offset, std::span<char> data) {
  check(driver().cuMemcpyDtoHAsync_v2(data.data(), start_ + offset, data.size(), stream_.handle()),
        "copying from the device");
  stream_.wait("copying from the device");
}

void DeviceMemory::copy_from(Memory& other, std::int64_t bytes) {
  check(driver().cuMemcpyDtoDAsync_v2(start_, address_of(other), bytes, stream_.handle()),
        "copying on the device");
}

Address address_of(const gpu::Memory& memory) {
  return dynamic_cast<const DeviceMemory&>(memory).start_;
}

void* pointer_to(const gpu::Memory& memory) {
  return std::bit_cast<void*>(address_of(memory));
}

} // namespace ridgeline::cuda
