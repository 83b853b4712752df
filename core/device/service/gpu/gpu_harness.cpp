// A task on a CUDA or OpenCL device.
#include "core/device/service/gpu/device_buffers.h"
#include "core/device/service/gpu/gpu_peak.h"
#include "core/device/service/open_gpu.h"
#include "core/device/service/range.h"
#include "core/device/service/runner/energy.h"
#include "core/device/service/runner/harness.h"
#include "core/device/service/serve.h"

#include <algorithm>
#include <cmath>

namespace ridgeline::measure {
namespace {

// An idle GPU starts at a low clock.
constexpr double warm_up_s = 0.2;
// Calls between two readings of the energy counter take about this long.
constexpr double energy_batch_s = 5e-3;
// Reading the counters runs a kernel several times, and saves and restores its memory.
constexpr double counter_passes = 4;

// A kernel with its working memory, which starts as NaNs so that reading it unwritten spoils the answer.
class WithScratch final : public Runnable {
public:
  WithScratch(gpu::Context& context, const GpuImage& image, std::vector<gpu::Memory*> buffers,
              std::span<const std::span<const char>> constants) {
    for (const std::int64_t bytes : image.unit.scratch_bytes) {
      buffers.push_back(scratch_.emplace_back(context.allocate(bytes, 0)).get());
      buffers.back()->write(0, std::vector<char>(bytes, '\xff'));
    }
    for (const Table& table : image.unit.tables) {
      buffers.at(table.buffer)
          ->write(0,
                  {reinterpret_cast<const char*>(table.values.data()), std::span(table.values).size_bytes()});
    }
    kernel_ = context.load(image.unit, image.binary, buffers, constants);
  }

  void run() override { kernel_->run(); }
  double time_s(std::int64_t calls) override { return kernel_->time_s(calls); }

private:
  std::vector<std::unique_ptr<gpu::Memory>> scratch_;
  std::unique_ptr<Runnable> kernel_;
};

class GpuHarness final : public Harness {
public:
  explicit GpuHarness(const RunnerSetup& setup)
      : setup_(setup), context_(open_gpu(setup.device)),
        task_(setup.test_data ? Task() : parse_task_text(setup.task)),
        workload_(setup.test_data ? kernel_workload(setup) : program_workload(setup, task_)),
        device_buffers_(*context_, workload_->slots()) {
    for (const Slot& slot : workload_->slots()) {
      if (slot.role == Buffer::Role::constant) {
        constants_.emplace_back(slot.data);
      }
    }
    if (setup.reads_counters) {
      counting_ = context_->open_counters();
    }
    if (!setup.reference_image.empty()) {
      with_reference(&Workload::learn);
    }
    workload_->reset_outputs();
    device_buffers_.keep_start();
    for (const double end_s = now_s() + warm_up_s; !setup.target.gpu->is_cpu && now_s() < end_s;) {
      static_cast<void>(peak().sample_gflops());
    }
  }

  [[nodiscard]] Workload& workload() override { return *workload_; }

  void widen() override {
    with_reference(&Workload::widen);
    if (workload_->hard_sets() > 0) {
      load_inputs();
    }
  }

  void load_inputs() override {
    device_buffers_.write_inputs();
    workload_->reset_outputs();
    device_buffers_.keep_start();
  }

  std::unique_ptr<Runnable> load(const std::string& bytes) override {
    const auto image = wire::decode<GpuImage>(bytes);
    if (!image.unit.copy) {
      return std::make_unique<WithScratch>(*context_, image, device_buffers_.buffers(), constants_);
    }
    if (image.unit.copy->bytes > std::ssize(workload_->slots().at(0).data)) {
      throw OverLimit("the copy is larger than its buffer");
    }
    return context_->transfer(*image.unit.copy, *device_buffers_.buffers().front());
  }

  // A library that fails only leaves the study without its line.
  std::vector<std::unique_ptr<Vendor>> vendors() override {
    try {
      return context_->vendors(task_, device_buffers_.buffers());
    } catch (const WorkError&) {
      return {};
    }
  }

  double sample_peak_gflops() override { return peak_type() ? peak().sample_gflops() : 0; }

  tensor::Verdict check(Runnable& runnable, const std::function<void()>& call, bool whole) override {
    if (auto* transfer = dynamic_cast<gpu::Transfer*>(&runnable)) {
      return {check_transfer(*transfer, call)};
    }
    // What an earlier kernel did while it was timed is not this one's fault.
    static_cast<void>(device_buffers_.take_overrun());
    tensor::Verdict verdict = check_once(call, whole);
    if (verdict.fault && device_buffers_.take_changed_input()) {
      verdict = check_once(call, whole);
      const std::optional<std::string> changed = device_buffers_.take_changed_input();
      verdict.fault = changed ? changed : verdict.fault;
    }
    return verdict;
  }

  [[nodiscard]] bool restores() const override {
    return std::ranges::any_of(workload_->slots(), &Slot::restored);
  }
  void restore() override { device_buffers_.reset_outputs(true); }
  void flush_caches() override { context_->flush_cache(); }

  std::map<std::string, double> metrics(Runnable& runnable, double time_s) override {
    const std::optional<double> power_w =
        setup_.measures_energy ? steady_power_w(runnable, time_s) : std::nullopt;
    std::map<std::string, double> found = context_->sensors();
    if (power_w) {
      found["power_w"] = *power_w;
      found["energy_j"] = *power_w * time_s;
    }
    if (counting_) {
      const Range range("Read the counters");
      restore();
      const Timeout timeout(counter_passes * setup_.timing.timeout_s);
      found.merge(counting_(runnable));
    }
    return found;
  }

private:
  // The tensor cores' peak is not that of plain multiply-adds, so the 16-bit types have none.
  [[nodiscard]] std::optional<Type> peak_type() const {
    return setup_.test_data                              ? setup_.peak_type
           : is_real(task_.type) && !is_half(task_.type) ? std::optional(task_.type)
                                                         : std::nullopt;
  }

  GpuPeak& peak() { return peak_ ? *peak_ : peak_.emplace(*context_, peak_type() == Type::f64); }

  void with_reference(void (Workload::*use)(const std::function<void()>&)) {
    const std::unique_ptr<Runnable> reference = load(setup_.reference_image);
    (*workload_.*use)([&] {
      device_buffers_.write_inputs();
      device_buffers_.keep_start();
      device_buffers_.reset_outputs(false);
      try {
        const Timeout timeout(setup_.timing.timeout_s);
        reference->time_s(1);
      } catch (const WorkError& error) {
        throw WorkError(setup_.reference_name + " failed: " + error.what());
      }
      device_buffers_.fetch_outputs();
      std::optional<std::string> fault = device_buffers_.take_overrun();
      if (fault || (fault = device_buffers_.take_changed_input())) {
        throw WorkError(setup_.reference_name + " failed: " + *fault);
      }
    });
  }

  tensor::Verdict check_once(const std::function<void()>& call, bool whole) {
    device_buffers_.reset_outputs(false);
    call();
    device_buffers_.fetch_outputs();
    const std::optional<std::string> overrun = device_buffers_.take_overrun();
    return overrun ? tensor::Verdict{overrun} : workload_->verdict(whole);
  }

  // The side that is copied to is spoilt first. Afterwards both hold the buffer's content again.
  std::optional<std::string> check_transfer(gpu::Transfer& transfer, const std::function<void()>& call) {
    const std::span<char> host = transfer.host();
    const std::span<const char> content = workload_->slots().front().data.first(host.size());
    gpu::Memory& memory = *device_buffers_.buffers().front();
    std::ranges::transform(content, host.begin(), std::bit_not<char>());
    if (transfer.to_device()) {
      memory.write(0, host);
      std::ranges::copy(content, host.begin());
    } else {
      memory.write(0, content);
    }
    call();
    return std::ranges::equal(host, content) && holds(memory, content)
               ? std::nullopt
               : std::optional<std::string>("the copy differs from its source");
  }

  std::optional<double> steady_power_w(Runnable& runnable, double time_s) {
    const EnergyMeter meter{.read_j = [&] { return context_->energy_j(); }};
    const auto calls = static_cast<std::int64_t>(restores() ? 1 : std::ceil(energy_batch_s / time_s));
    const std::optional<EnergySpan> loaded = measure_energy(meter, [&] {
      restore();
      const Timeout timeout(setup_.timing.timeout_s);
      return runnable.time_s(calls);
    });
    // Just after a load, so that the GPU's clocks are as high as they are between two batches.
    if (loaded && !gaps_) {
      gaps_ = measure_energy(meter, [&] {
        restore();
        std::array<char, 1> byte{};
        device_buffers_.buffers().front()->read(0, byte); // Waits for the device, as a batch does.
        return 0.0;
      });
    }
    return loaded && gaps_ ? std::optional(busy_power_w(*loaded, *gaps_)) : std::nullopt;
  }

  RunnerSetup setup_;
  std::unique_ptr<gpu::Context> context_;
  Task task_;
  std::unique_ptr<Workload> workload_;
  DeviceBuffers device_buffers_;
  std::vector<std::span<const char>> constants_;
  std::optional<GpuPeak> peak_;
  std::optional<EnergySpan> gaps_; // What the GPU draws between batches of calls.
  gpu::Context::Counting counting_;
};

} // namespace

std::unique_ptr<Harness> make_gpu_harness(const RunnerSetup& setup) {
  return std::make_unique<GpuHarness>(setup);
}

} // namespace ridgeline::measure
