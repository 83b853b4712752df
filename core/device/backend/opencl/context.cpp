// Buffers, launches and copies on an OpenCL device, timed by their events.
#include "core/device/backend/cpu/guarded.h"
#include "core/device/backend/opencl/opencl.h"
#include "core/device/backend/opencl/session.h"

#include <algorithm>
#include <thread>
#include <unistd.h>

namespace ridgeline::opencl {
namespace {

constexpr std::int64_t max_queued_calls = 256;
// PoCL compiles one version for grids narrower than this, and another for the rest.
constexpr std::int64_t pocl_small_grid = 65536;
constexpr double longest_rehearsal_s = 1;

class ClMemory final : public gpu::Memory {
public:
  ClMemory(const Session& session, std::int64_t bytes, std::int64_t guard_bytes)
      : queue_(session.queue.get()), guard_bytes_(guard_bytes) {
    const std::size_t total = bytes + 2 * guard_bytes;
    // On the CPU, a write past the guard band would land in this process's heap.
    if (session.gpu_info.target.gpu->is_cpu) {
      pages_.emplace(total);
    }
    whole_ = create("allocating a buffer", api().clCreateBuffer, session.context.get(),
                    CL_MEM_READ_WRITE | (pages_ ? CL_MEM_USE_HOST_PTR : 0), total,
                    pages_ ? pages_->pages().data() : nullptr);
    if (guard_bytes > 0) {
      const cl_buffer_region region{static_cast<std::size_t>(guard_bytes), static_cast<std::size_t>(bytes)};
      inner_ = create("allocating a buffer", api().clCreateSubBuffer, whole_.get(), CL_MEM_READ_WRITE,
                      CL_BUFFER_CREATE_TYPE_REGION, &region);
    }
  }
  ClMemory(const ClMemory&) = delete;
  ClMemory& operator=(const ClMemory&) = delete;
  ~ClMemory() override { api().clFinish(queue_); }

  [[nodiscard]] cl_mem handle() const { return inner_ ? inner_.get() : whole_.get(); }

  void write(std::int64_t offset, std::span<const char> data) override {
    check(api().clEnqueueWriteBuffer(queue_, whole_.get(), CL_TRUE, guard_bytes_ + offset, data.size(),
                                     data.data(), 0, nullptr, nullptr),
          "copying to the device");
  }

  void read(std::int64_t offset, std::span<char> data) override {
    check(api().clEnqueueReadBuffer(queue_, whole_.get(), CL_TRUE, guard_bytes_ + offset, data.size(),
                                    data.data(), 0, nullptr, nullptr),
          "copying from the device");
  }

  void copy_from(Memory& other, std::int64_t bytes) override {
    check(api().clEnqueueCopyBuffer(queue_, dynamic_cast<ClMemory&>(other).handle(), handle(), 0, 0, bytes, 0,
                                    nullptr, nullptr),
          "copying on the device");
  }

private:
  cl_command_queue queue_;
  std::int64_t guard_bytes_;
  std::optional<cpu::GuardedPages> pages_;
  Owned<cl_mem> whole_;
  Owned<cl_mem> inner_;
};

// Adds up each command's own span on the device, so the gaps between them do not count.
template <typename Base>
class Queued : public Base {
public:
  explicit Queued(const Session& session) : queue_(session.queue.get()) {}

  double time_s(std::int64_t calls) override {
    cl_ulong total_ns = 0;
    for (std::int64_t done = 0; done < calls;) {
      events_.clear();
      for (const std::int64_t end = std::min(calls, done + max_queued_calls); done < end; ++done) {
        this->run();
      }
      check(api().clFinish(queue_), "running the kernel");
      for (const Owned<cl_event>& event : events_) {
        check(query<cl_int>(api().clGetEventInfo, event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS),
              "running the kernel");
        const auto start_ns =
            query<cl_ulong>(api().clGetEventProfilingInfo, event.get(), CL_PROFILING_COMMAND_START);
        const auto end_ns =
            query<cl_ulong>(api().clGetEventProfilingInfo, event.get(), CL_PROFILING_COMMAND_END);
        if (end_ns == 0 || end_ns < start_ns) {
          throw WorkError("the OpenCL driver gave no time for the kernel");
        }
        total_ns += end_ns - start_ns;
      }
    }
    events_.clear();
    return static_cast<double>(total_ns) * 1e-9;
  }

protected:
  [[nodiscard]] cl_command_queue queue() const { return queue_; }
  void count(Owned<cl_event> event) { events_.push_back(std::move(event)); }

private:
  cl_command_queue queue_;
  std::vector<Owned<cl_event>> events_;
};

class ClKernel final : public Queued<Runnable> {
public:
  ClKernel(const Session& session, const Unit& unit, const gpu::Binary& binary,
           std::span<const cl_mem> buffers)
      : Queued(session), program_(build_program(session, unit, binary.code)) {
    for (const Launch& launch : unit.launches) {
      launches_.emplace_back(program_.get(), launch, buffers);
    }
  }

  void run() override {
    for (const BoundLaunch& launch : launches_) {
      count(launch.enqueue(queue()));
    }
  }

private:
  Owned<cl_program> program_;
  std::vector<BoundLaunch> launches_;
};

class ClTransfer final : public Queued<gpu::Transfer> {
public:
  ClTransfer(const Session& session, const Copy& copy, cl_mem buffer)
      : Queued(session), copy_(copy), buffer_(buffer) {
    if (!copy.pinned) {
      host_ = pageable_.emplace(copy.bytes).pages().data();
      return;
    }
    // Mapping such a buffer is OpenCL's only way to pinned memory.
    pinned_ = create("pinning memory", api().clCreateBuffer, session.context.get(),
                     CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, copy.bytes, nullptr);
    cl_int code = CL_SUCCESS;
    host_ = static_cast<char*>(api().clEnqueueMapBuffer(queue(), pinned_.get(), CL_TRUE,
                                                        CL_MAP_READ | CL_MAP_WRITE, 0, copy.bytes, 0, nullptr,
                                                        nullptr, &code));
    check(code, "pinning memory");
  }
  ClTransfer(const ClTransfer&) = delete;
  ClTransfer& operator=(const ClTransfer&) = delete;
  ~ClTransfer() override {
    if (pinned_) {
      api().clEnqueueUnmapMemObject(queue(), pinned_.get(), host_, 0, nullptr, nullptr);
    }
    api().clFinish(queue());
  }

  [[nodiscard]] bool to_device() const override { return copy_.to_device; }
  std::span<char> host() override { return {host_, static_cast<std::size_t>(copy_.bytes)}; }

  // Events may leave out the staging of pageable memory, so this is timed on the host.
  double time_s(std::int64_t calls) override {
    const double start_s = now_s();
    Queued::time_s(calls);
    return now_s() - start_s;
  }

  void run() override {
    cl_event event = nullptr;
    check(copy_.to_device ? api().clEnqueueWriteBuffer(queue(), buffer_, CL_FALSE, 0, copy_.bytes, host_, 0,
                                                       nullptr, &event)
                          : api().clEnqueueReadBuffer(queue(), buffer_, CL_FALSE, 0, copy_.bytes, host_, 0,
                                                      nullptr, &event),
          "copying");
    count(Owned<cl_event>(event));
  }

private:
  Copy copy_;
  cl_mem buffer_;
  std::optional<cpu::GuardedPages> pageable_;
  Owned<cl_mem> pinned_;
  char* host_ = nullptr;
};

class ClContext final : public gpu::Context {
public:
  explicit ClContext(int index) : session_(index) {}

  [[nodiscard]] const Session& session() const { return session_; }
  [[nodiscard]] const gpu::GpuInfo& gpu_info() const override { return session_.gpu_info; }

  std::unique_ptr<gpu::Memory> allocate(std::int64_t bytes, std::int64_t guard_bytes) override {
    return std::make_unique<ClMemory>(session_, bytes, guard_bytes);
  }

  gpu::Binary compile(const Unit& unit) override {
    return binary_of(session_, build_program(session_, unit, "").get(), unit);
  }

  std::unique_ptr<Runnable> load(const Unit& unit, const gpu::Binary& binary,
                                 std::span<gpu::Memory* const> buffers,
                                 std::span<const std::span<const char>> /*constants*/) override {
    std::vector<cl_mem> handles;
    for (gpu::Memory* buffer : buffers) {
      handles.push_back(dynamic_cast<ClMemory&>(*buffer).handle());
    }
    return std::make_unique<ClKernel>(session_, unit, binary, handles);
  }

  std::unique_ptr<gpu::Transfer> transfer(const Copy& copy, gpu::Memory& buffer) override {
    return std::make_unique<ClTransfer>(session_, copy, dynamic_cast<ClMemory&>(buffer).handle());
  }

  // Drivers often report a nearer cache than the last, so the buffer is never small.
  void flush_cache() override {
    const std::int64_t bytes = std::min(std::max<std::int64_t>(2 * gpu_info().target.l2_bytes, 128 << 20),
                                        gpu_info().target.gpu->max_buffer_bytes / 2) /
                               4096 * 4096;
    if (!filler_) {
      filler_ = std::make_unique<ClMemory>(session_, bytes, 0);
    }
    const cl_uint pattern = 0x01020304;
    check(api().clEnqueueFillBuffer(session_.queue.get(), filler_->handle(), &pattern, sizeof pattern, 0,
                                    bytes, 0, nullptr, nullptr),
          "flushing the cache");
    check(api().clFinish(session_.queue.get()), "flushing the cache");
  }

private:
  Session session_;
  std::unique_ptr<ClMemory> filler_;
};

void await_briefly(cl_event event) {
  std::optional<double> running_since_s;
  while (true) {
    const auto state = query<cl_int>(api().clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
    if (state <= CL_COMPLETE) {
      return;
    }
    if (state == CL_RUNNING && !running_since_s) {
      running_since_s = now_s();
    }
    if (running_since_s && now_s() > *running_since_s + longest_rehearsal_s) {
      _exit(1);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

} // namespace

std::unique_ptr<gpu::Context> open_context(int index) {
  return std::make_unique<ClContext>(index);
}

gpu::Binary compile_and_rehearse(gpu::Context& context, const Unit& unit, std::int64_t buffer_bytes) {
  const Session& session = dynamic_cast<ClContext&>(context).session();
  const Owned<cl_program> program = build_program(session, unit, "");
  gpu::Binary binary = binary_of(session, program.get(), unit);
  if (!session.is_pocl || gpu::limit_fault(unit, *session.gpu_info.target.gpu, binary.resources)) {
    return binary;
  }
  const ClMemory memory(session, buffer_bytes, 0);
  for (Launch launch : unit.launches) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const std::int64_t wide = pocl_small_grid / launch.block[axis] + 1;
      launch.grid[axis] = launch.grid[axis] * launch.block[axis] + 1 >= pocl_small_grid
                              ? std::min(launch.grid[axis], wide)
                              : 1;
    }
    for (Operand& operand : launch.operands) {
      operand.buffer = 0;
    }
    const BoundLaunch bound(program.get(), launch, std::array{memory.handle()});
    const Owned<cl_event> event = bound.enqueue(session.queue.get());
    check(api().clFlush(session.queue.get()), "launching the kernel");
    await_briefly(event.get());
  }
  return binary;
}

} // namespace ridgeline::opencl
