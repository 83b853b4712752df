// Modules, launches and copies on a CUDA device.
#include "core/device/backend/cpu/guarded.h"
#include "core/device/backend/cuda/counters.h"
#include "core/device/backend/cuda/cuda.h"
#include "core/device/backend/cuda/driver.h"
#include "core/device/backend/cuda/nvrtc.h"
#include "core/device/backend/cuda/sensors.h"
#include "core/device/backend/cuda/vendors.h"

#include <fmt/core.h>

#include <deque>

namespace ridgeline::cuda {
namespace {

class CudaKernel final : public OnStream<Runnable> {
public:
  CudaKernel(Stream& stream, const Unit& unit, const gpu::Binary& binary,
             std::span<gpu::Memory* const> buffers, std::span<const std::span<const char>> constants)
      : OnStream(stream, std::ssize(unit.launches)), module_(nullptr, driver().cuModuleUnload) {
    Handle module = nullptr;
    check(driver().cuModuleLoadData(&module, binary.code.data()), "loading the kernel");
    module_.reset(module);
    for (std::size_t i = 0; i < unit.launches.size(); ++i) {
      bind(unit.launches[i], binary.symbols.at(i), buffers);
    }
    for (std::size_t i = 0; i < constants.size(); ++i) {
      set_constant(binary.symbols.at(unit.launches.size() + i), constants[i]);
    }
  }

  void run() override {
    for (Bound& bound : launches_) {
      const Launch& launch = bound.launch;
      check(driver().cuLaunchKernel(bound.function, launch.grid[0], launch.grid[1], launch.grid[2],
                                    launch.block[0], launch.block[1], launch.block[2], launch.shared_bytes,
                                    stream().handle(), bound.parameters.data(), nullptr),
            "launching the kernel");
    }
  }

private:
  struct Bound {
    Launch launch; // Each operand's `bytes` hold what is passed.
    Handle function = nullptr;
    std::vector<void*> parameters;
  };

  void bind(const Launch& launch, const std::string& symbol, std::span<gpu::Memory* const> buffers) {
    const Driver& cu = driver();
    Bound& bound = launches_.emplace_back(Bound{launch});
    check(cu.cuModuleGetFunction(&bound.function, module_.get(), symbol.c_str()), "finding the kernel");
    int max_threads = 0;
    check(cu.cuFuncGetAttribute(&max_threads, function_max_threads, bound.function), "loading the kernel");
    if (volume(launch.block) > max_threads) {
      throw OverLimit(fmt::format("a block has {} threads, and this build of the kernel allows {}",
                                  volume(launch.block), max_threads));
    }
    // Without this, static and dynamic shared memory together may not pass 48 KiB.
    if (launch.shared_bytes > 0) {
      check(cu.cuFuncSetAttribute(bound.function, function_max_dynamic_shared,
                                  static_cast<int>(launch.shared_bytes)),
            "reserving shared memory");
    }
    for (Operand& operand : bound.launch.operands) {
      if (operand.kind == Operand::Kind::buffer) {
        operand.bytes = bytes_of(Type::u64, address_of(*buffers[operand.buffer]));
      }
      bound.parameters.push_back(operand.bytes.data());
    }
  }

  void set_constant(const std::string& symbol, std::span<const char> data) {
    Address address = 0;
    std::size_t bytes = 0;
    check(driver().cuModuleGetGlobal_v2(&address, &bytes, module_.get(), symbol.c_str()),
          "finding a __constant__ array");
    if (data.size() > bytes) {
      throw WorkError(fmt::format("the __constant__ array {} has {} bytes, but {} are described", symbol,
                                  bytes, data.size()));
    }
    check(driver().cuMemcpyHtoDAsync_v2(address, data.data(), data.size(), stream().handle()),
          "filling a __constant__ array");
    stream().wait("filling a __constant__ array");
  }

  Owned module_;
  std::deque<Bound> launches_; // Never moved, since `parameters` point into them.
};

class CudaTransfer final : public OnStream<gpu::Transfer> {
public:
  // A copy of pageable memory waits for the device.
  CudaTransfer(Stream& stream, const Copy& copy, Address address)
      : OnStream(stream, copy.pinned ? 1 : 0), copy_(copy), address_(address),
        pinned_(nullptr, driver().cuMemFreeHost) {
    if (copy.pinned) {
      check(driver().cuMemHostAlloc(&host_, copy.bytes, 0), "pinning memory");
      pinned_.reset(host_);
    } else {
      host_ = pageable_.emplace(copy.bytes).pages().data();
    }
  }

  [[nodiscard]] bool to_device() const override { return copy_.to_device; }
  std::span<char> host() override {
    return {static_cast<char*>(host_), static_cast<std::size_t>(copy_.bytes)};
  }

  void run() override {
    check(copy_.to_device ? driver().cuMemcpyHtoDAsync_v2(address_, host_, copy_.bytes, stream().handle())
                          : driver().cuMemcpyDtoHAsync_v2(host_, address_, copy_.bytes, stream().handle()),
          "copying");
  }

private:
  Copy copy_;
  Address address_;
  Owned pinned_;
  std::optional<cpu::GuardedPages> pageable_;
  void* host_ = nullptr;
};

// cuBLAS and cuDNN use a GPU's primary context, so Ridgeline does too.
class PrimaryContext {
public:
  explicit PrimaryContext(int index) {
    check(driver().cuDeviceGet(&device_, index), "finding the GPU");
    check(driver().cuDevicePrimaryCtxRetain(&handle_, device_), "opening the GPU");
    check(driver().cuCtxSetCurrent(handle_), "opening the GPU");
  }
  PrimaryContext(const PrimaryContext&) = delete;
  PrimaryContext& operator=(const PrimaryContext&) = delete;
  ~PrimaryContext() { driver().cuDevicePrimaryCtxRelease_v2(device_); }

  [[nodiscard]] int device() const { return device_; }
  [[nodiscard]] Handle handle() const { return handle_; }

private:
  int device_ = 0;
  Handle handle_ = nullptr;
};

class CudaContext final : public gpu::Context {
public:
  explicit CudaContext(int index)
      : index_(index), primary_(index), gpu_info_(describe_gpu(primary_.device())),
        sensors_(bus_id(primary_.device())) {}

  [[nodiscard]] const gpu::GpuInfo& gpu_info() const override { return gpu_info_; }

  std::unique_ptr<gpu::Memory> allocate(std::int64_t bytes, std::int64_t guard_bytes) override {
    return std::make_unique<DeviceMemory>(stream_, bytes, guard_bytes);
  }

  gpu::Binary compile(const Unit& unit) override {
    return cuda::compile(unit, gpu_info_.target.gpu->architecture);
  }

  std::unique_ptr<Runnable> load(const Unit& unit, const gpu::Binary& binary,
                                 std::span<gpu::Memory* const> buffers,
                                 std::span<const std::span<const char>> constants) override {
    return std::make_unique<CudaKernel>(stream_, unit, binary, buffers, constants);
  }

  std::unique_ptr<gpu::Transfer> transfer(const Copy& copy, gpu::Memory& buffer) override {
    return std::make_unique<CudaTransfer>(stream_, copy, address_of(buffer));
  }

  // A cache does not always evict its oldest line, so twice its size is written.
  void flush_cache() override {
    const std::int64_t bytes = std::max<std::int64_t>(2 * gpu_info_.target.l2_bytes, 1);
    if (!filler_) {
      filler_ = allocate(bytes, 0);
    }
    check(driver().cuMemsetD8Async(address_of(*filler_), 0, bytes, stream_.handle()), "flushing the cache");
    stream_.wait("flushing the cache");
  }

  std::vector<std::unique_ptr<Vendor>> vendors(const Task& task,
                                               std::span<gpu::Memory* const> buffers) override {
    return make_vendors(task, stream_, buffers);
  }

  Counting open_counters() override {
    return [this, counters = std::make_shared<Counters>(index_, primary_.handle())](Runnable& runnable) {
      return counters->read([&] {
        runnable.run();
        stream_.wait("reading the counters");
      });
    };
  }

  std::map<std::string, double> sensors() override { return sensors_.read(); }
  std::optional<double> energy_j() override { return sensors_.energy_j(); }

private:
  int index_;
  PrimaryContext primary_;
  gpu::GpuInfo gpu_info_;
  Sensors sensors_;
  Stream stream_;
  std::unique_ptr<gpu::Memory> filler_;
};

} // namespace

std::unique_ptr<gpu::Context> open_context(int index) {
  return std::make_unique<CudaContext>(index);
}

} // namespace ridgeline::cuda
