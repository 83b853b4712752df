// A task on this machine's CPU, which works on the host's buffers directly.
#include "core/device/backend/cpu/counters.h"
#include "core/device/backend/cpu/loaded_kernel.h"
#include "core/device/backend/cpu/machine.h"
#include "core/device/backend/cpu/peak.h"
#include "core/device/backend/cpu/vendor/vendor.h"
#include "core/device/service/runner/check/workload.h"
#include "core/device/service/runner/harness.h"
#include "core/device/service/serve.h"

#include <algorithm>
#include <cmath>

namespace ridgeline::measure {
namespace {

// Long enough to swamp the switching of the counters.
constexpr double counted_s = 2e-3;

class CpuHarness final : public Harness {
public:
  explicit CpuHarness(const RunnerSetup& setup)
      : setup_(setup), task_(setup.test_data ? Task() : parse_task_text(setup.task)),
        workload_(setup.test_data ? kernel_workload(setup) : program_workload(setup, task_)),
        counters_(setup.reads_counters ? cpu::hardware_events() : std::vector<cpu::CounterEvent>()),
        pool_(cpu::make_pool(setup.target.threads)) {
    if (!setup.reference_image.empty()) {
      with_reference(&Workload::learn);
    }
  }

  [[nodiscard]] Workload& workload() override { return *workload_; }
  void widen() override { with_reference(&Workload::widen); }

  // A race holds several kernels at once, so each may have only a share of the memory.
  std::unique_ptr<Runnable> load(const std::string& image) override {
    return std::make_unique<cpu::LoadedKernel>(image, *pool_, workload_->arguments(), memory_bytes_ / 8,
                                               setup_.sizes);
  }

  std::vector<std::unique_ptr<Vendor>> vendors() override {
    std::vector<std::unique_ptr<Vendor>> found;
    for (const auto make : {cpu::make_openblas, cpu::make_onednn}) {
      if (auto library = make(task_, workload_->arguments().all())) {
        found.push_back(std::move(library));
      }
    }
    return found;
  }

  double sample_peak_gflops() override {
    const auto type = setup_.test_data ? setup_.peak_type : task_.type;
    // The peak of plain multiply-adds does not bound a type that has dot-product instructions.
    return type && !is_integer(*type) && *type != Type::bf16
               ? cpu::sample_peak_gflops(setup_.target, *type, *pool_)
               : 0;
  }

  void rest() override { rl_pool_rest(pool_.get()); }

  tensor::Verdict check(Runnable& /*runnable*/, const std::function<void()>& call, bool whole) override {
    workload_->reset_outputs();
    call();
    const std::optional<std::string> overrun = workload_->arguments().take_overrun();
    return overrun ? tensor::Verdict{overrun} : workload_->verdict(whole);
  }

  [[nodiscard]] bool restores() const override {
    return std::ranges::any_of(workload_->slots(), &Slot::restored);
  }
  void restore() override { workload_->restore_outputs(); }
  void flush_caches() override { workload_->arguments().flush_from_caches(); }

  // Counts calls of their own, so that the counters never slow a timed one.
  std::map<std::string, double> metrics(Runnable& runnable, double time_s) override {
    if (counters_.empty()) {
      return {};
    }
    const bool cold = setup_.timing.flush_cache;
    const double calls = restores() || cold ? 1 : std::ceil(counted_s / time_s);
    const Timeout timeout(2 * setup_.timing.timeout_s);
    restore();
    runnable.run();
    restore();
    if (cold) {
      flush_caches();
      runnable.flush_from_caches();
    }
    std::map<std::string, double> counts = counters_.count([&] { runnable.time_s(std::llround(calls)); });
    for (auto& [name, count] : counts) {
      count /= calls;
    }
    return counts;
  }

private:
  void with_reference(void (Workload::*use)(const std::function<void()>&)) {
    const std::unique_ptr<Runnable> reference = load(setup_.reference_image);
    (*workload_.*use)([&] {
      const Timeout timeout(setup_.timing.timeout_s);
      reference->run();
      reference->rest();
      if (const auto overrun = workload_->arguments().take_overrun()) {
        throw WorkError(setup_.reference_name + " failed: " + *overrun);
      }
    });
  }

  RunnerSetup setup_;
  Task task_;
  std::unique_ptr<Workload> workload_;
  cpu::Counters counters_; // Before the pool, whose threads inherit them.
  cpu::Pool pool_;
  std::int64_t memory_bytes_ = cpu::memory_bytes();
};

} // namespace

std::unique_ptr<Harness> make_cpu_harness(const RunnerSetup& setup) {
  return std::make_unique<CpuHarness>(setup);
}

} // namespace ridgeline::measure
