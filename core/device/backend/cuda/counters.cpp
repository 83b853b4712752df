#include "core/device/backend/cuda/counters.h"

#include "core/base/cuda_paths.h"
#include "core/device/backend/cuda/counter_calls.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace ridgeline::cuda {
namespace {

// More than a generated task has launches.
constexpr std::size_t max_kernels = 128;

enum Metric : std::uint8_t { dram_read, dram_written, l2_hits, l2_misses, occupancy_percent, duration };
constexpr std::array metric_names{"dram__bytes_read.sum",
                                  "dram__bytes_write.sum",
                                  "lts__t_sectors_lookup_hit.sum",
                                  "lts__t_sectors_lookup_miss.sum",
                                  "sm__warps_active.avg.pct_of_peak_sustained_active",
                                  "gpu__time_duration.sum"};

std::string cause_of(int result, const char* text) {
  switch (result) {
  case cupti::no_permission:
    return "the driver lets only administrators read them (ERR_NVGPUCTRPERM). Run as root or with "
           "CAP_SYS_ADMIN, or load the nvidia module with NVreg_RestrictProfilingToAdminUsers=0";
  case cupti::already_subscribed:
    return "another profiler or a debugger has CUPTI, which serves one at a time";
  case cupti::not_supported:
    return "CUPTI does not support this GPU, or the way in which it is shared";
  default:
    return fmt::format("CUPTI answered with {}", text);
  }
}

} // namespace

template <typename Parameters>
Parameters Counters::call(const char* name, Parameters parameters) const {
  int (*function)(Parameters*) = nullptr;
  int (*result_text)(int, const char**) = nullptr;
  try {
    library_.bind(function, name);
    library_.bind(result_text, "cuptiGetResultString");
  } catch (const WorkError& error) {
    throw WorkError(fmt::format("the GPU's counters need CUPTI of CUDA 12.6 or later: {}", error.what()));
  }
  if (const int result = function(&parameters); result != 0) {
    const char* text = "an unknown error";
    result_text(result, &text);
    throw WorkError(fmt::format("cannot read the GPU's counters: {} [{}]", cause_of(result, text), name));
  }
  return parameters;
}

Counters::Object Counters::own(void* object, const char* release) const {
  int (*function)(cupti::OnObject*) = nullptr;
  library_.bind(function, release);
  return {object, [function](void* owned) {
            cupti::OnObject parameters{.object = owned};
            function(&parameters);
          }};
}

Counters::Counters(int index, Handle context) : library_(open_library(Library::cupti)), context_(context) {
  if (!library_) {
    throw WorkError(
        "the GPU's counters need CUPTI, which was not found; set CUDA_HOME to the toolkit's folder");
  }
  call("cuptiProfilerInitialize", cupti::Head{sizeof(cupti::Head)});
  const char* chip =
      call("cuptiDeviceGetChipName", cupti::ChipName{.device = static_cast<std::size_t>(index)}).chip;
  availability_.resize(
      call("cuptiProfilerGetCounterAvailability", cupti::Availability{.context = context}).image_bytes);
  call("cuptiProfilerGetCounterAvailability", cupti::Availability{.context = context,
                                                                  .image_bytes = availability_.size(),
                                                                  .image = availability_.data()});

  host_ = own(call("cuptiProfilerHostInitialize",
                   cupti::HostStart{.chip = chip,
                                    .availability = availability_.empty() ? nullptr : availability_.data()})
                  .host,
              "cuptiProfilerHostDeinitialize");
  call("cuptiProfilerHostConfigAddMetrics",
       cupti::AddMetrics{.host = host_.get(), .names = metric_names.data(), .count = metric_names.size()});
  config_.resize(call("cuptiProfilerHostGetConfigImageSize", cupti::Count{.object = host_.get()}).count);
  call("cuptiProfilerHostGetConfigImage",
       cupti::Image{.object = host_.get(), .image_bytes = config_.size(), .image = config_.data()});
  // Some drivers refuse only here, and that should end a study before its first trial.
  static_cast<void>(own(call("cuptiRangeProfilerEnable", cupti::Enable{.context = context_}).profiler,
                        "cuptiRangeProfilerDisable"));
}

// The profiler is enabled only meanwhile, so that it slows no timed call.
std::vector<std::uint8_t> Counters::collect(const std::function<void()>& work) {
  std::vector<std::uint8_t> data;
  const Object owner = own(call("cuptiRangeProfilerEnable", cupti::Enable{.context = context_}).profiler,
                           "cuptiRangeProfilerDisable");
  void* profiler = owner.get();
  data.resize(call("cuptiRangeProfilerGetCounterDataSize", cupti::DataSize{.profiler = profiler,
                                                                           .names = metric_names.data(),
                                                                           .count = metric_names.size(),
                                                                           .max_ranges = max_kernels,
                                                                           .max_nodes = max_kernels})
                  .data_bytes);
  call("cuptiRangeProfilerCounterDataImageInitialize",
       cupti::Image{.object = profiler, .image_bytes = data.size(), .image = data.data()});
  call("cuptiRangeProfilerSetConfig", cupti::SetConfig{.profiler = profiler,
                                                       .config_bytes = config_.size(),
                                                       .config = config_.data(),
                                                       .data_bytes = data.size(),
                                                       .data = data.data(),
                                                       .max_ranges = max_kernels});
  call("cuptiRangeProfilerStart", cupti::OnObject{.object = profiler});
  work();
  call("cuptiRangeProfilerStop", cupti::Stop{.profiler = profiler});
  if (const std::size_t dropped =
          call("cuptiRangeProfilerDecodeData", cupti::Count{.object = profiler}).count) {
    throw WorkError(fmt::format("cannot read the GPU's counters: CUPTI dropped {} kernels", dropped));
  }
  return data;
}

std::map<std::string, double> Counters::read(const std::function<void()>& work) {
  const std::vector<std::uint8_t> data = collect(work);
  const std::size_t kernels = call("cuptiRangeProfilerGetCounterDataInfo",
                                   cupti::DataInfo{.data = data.data(), .data_bytes = data.size()})
                                  .ranges;
  std::array<double, metric_names.size()> sums{};
  for (std::size_t kernel = 0; kernel < kernels; ++kernel) {
    std::array<double, metric_names.size()> values{};
    call("cuptiProfilerHostEvaluateToGpuValues", cupti::Evaluate{.host = host_.get(),
                                                                 .data = data.data(),
                                                                 .data_bytes = data.size(),
                                                                 .range = kernel,
                                                                 .names = metric_names.data(),
                                                                 .count = values.size(),
                                                                 .values = values.data()});
    values[occupancy_percent] *= values[duration];
    std::ranges::transform(sums, values, sums.begin(), std::plus());
  }
  std::map<std::string, double> metrics{
      {"dram_read_bytes", sums[dram_read]},
      {"dram_written_bytes", sums[dram_written]},
      {"l2_hit_rate", sums[l2_hits] / (sums[l2_hits] + sums[l2_misses])},
      {"achieved_occupancy", sums[occupancy_percent] / sums[duration] / 100}};
  // CUPTI gives NaN for a counter that it could not collect.
  std::erase_if(metrics, [&](const auto& metric) { return kernels == 0 || !std::isfinite(metric.second); });
  return metrics;
}

} // namespace ridgeline::cuda
