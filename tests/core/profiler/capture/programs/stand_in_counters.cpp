// Stands in for CUPTI's range profiler. It reads each call through NVIDIA's own structs, and refuses one of
// the wrong size or out of order. The real library makes the config, so it judges the metrics' names.
#include "tests/core/profiler/capture/programs/real_cupti.h"

#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

#include <array>
#include <cstdlib>
#include <map>
#include <utility>

namespace {

enum Stage : std::uint8_t { cold, ready, enabled, prepared, configured, started, stopped, decoded };

constexpr std::size_t data_bytes = 4096;
constexpr std::size_t kernels = 2;
constexpr std::uint8_t decoded_mark = 77;

Stage stage = cold;
std::uint8_t* data = nullptr;

CUpti_RangeProfiler_Object* profiler() {
  return reinterpret_cast<CUpti_RangeProfiler_Object*>(&stage);
}

CUptiResult verdict(bool is_right) {
  return is_right ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

template <typename Parameters>
CUptiResult advance(const Parameters* given, std::size_t bytes, Stage from, Stage to, bool is_right = true) {
  return verdict(given->structSize == bytes && given->pRangeProfilerObject == profiler() &&
                 std::exchange(stage, to) == from && is_right);
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
#define PASS_ON(name, type)                                                                                  \
  CUptiResult name(type* given) { /* NOLINT(bugprone-macro-parentheses) */                                   \
    return given->structSize == type##_STRUCT_SIZE ? real(name, #name)(given) : verdict(false);              \
  }
PASS_ON(cuptiProfilerHostInitialize, CUpti_Profiler_Host_Initialize_Params)
PASS_ON(cuptiProfilerHostDeinitialize, CUpti_Profiler_Host_Deinitialize_Params)
PASS_ON(cuptiProfilerHostConfigAddMetrics, CUpti_Profiler_Host_ConfigAddMetrics_Params)
PASS_ON(cuptiProfilerHostGetConfigImageSize, CUpti_Profiler_Host_GetConfigImageSize_Params)
PASS_ON(cuptiProfilerHostGetConfigImage, CUpti_Profiler_Host_GetConfigImage_Params)

CUptiResult cuptiProfilerInitialize(CUpti_Profiler_Initialize_Params* given) {
  stage = ready;
  return verdict(given->structSize == CUpti_Profiler_Initialize_Params_STRUCT_SIZE);
}

CUptiResult cuptiDeviceGetChipName(CUpti_Device_GetChipName_Params* given) {
  const char* chip = std::getenv("STAND_IN_CHIP");
  given->pChipName = chip == nullptr ? "GH100" : chip;
  return verdict(given->structSize == CUpti_Device_GetChipName_Params_STRUCT_SIZE &&
                 given->deviceIndex == 0 && stage == ready);
}

// Only a driver can make this image, and the real library does without one for a chip that it knows.
CUptiResult cuptiProfilerGetCounterAvailability(CUpti_Profiler_GetCounterAvailability_Params* given) {
  given->counterAvailabilityImageSize = 0;
  return verdict(given->structSize == CUpti_Profiler_GetCounterAvailability_Params_STRUCT_SIZE &&
                 given->ctx != nullptr);
}

CUptiResult cuptiRangeProfilerEnable(CUpti_RangeProfiler_Enable_Params* given) {
  if (std::getenv("STAND_IN_NO_PERMISSION") != nullptr) {
    return CUPTI_ERROR_INSUFFICIENT_PRIVILEGES;
  }
  given->pRangeProfilerObject = profiler();
  return advance(given, CUpti_RangeProfiler_Enable_Params_STRUCT_SIZE, ready, enabled, given->ctx != nullptr);
}

CUptiResult cuptiRangeProfilerDisable(CUpti_RangeProfiler_Disable_Params* given) {
  const bool is_right = given->structSize == CUpti_RangeProfiler_Disable_Params_STRUCT_SIZE &&
                        given->pRangeProfilerObject == profiler();
  stage = is_right ? ready : stage;
  return verdict(is_right);
}

CUptiResult cuptiRangeProfilerGetCounterDataSize(CUpti_RangeProfiler_GetCounterDataSize_Params* given) {
  given->counterDataSize = data_bytes;
  return advance(given, CUpti_RangeProfiler_GetCounterDataSize_Params_STRUCT_SIZE, enabled, enabled,
                 given->numMetrics > 0 && std::string(given->pMetricNames[0]).starts_with("dram") &&
                     given->maxNumOfRanges >= kernels &&
                     given->maxNumRangeTreeNodes >= given->maxNumOfRanges);
}

CUptiResult
cuptiRangeProfilerCounterDataImageInitialize(CUpti_RangeProfiler_CounterDataImage_Initialize_Params* given) {
  data = given->pCounterData;
  return advance(given, CUpti_RangeProfiler_CounterDataImage_Initialize_Params_STRUCT_SIZE, enabled, prepared,
                 given->counterDataSize == data_bytes);
}

CUptiResult cuptiRangeProfilerSetConfig(CUpti_RangeProfiler_SetConfig_Params* given) {
  CUpti_Profiler_Host_GetNumOfPasses_Params passes{.structSize =
                                                       CUpti_Profiler_Host_GetNumOfPasses_Params_STRUCT_SIZE,
                                                   .configImageSize = given->configSize,
                                                   .pConfigImage = const_cast<std::uint8_t*>(given->pConfig)};
  real(static_cast<decltype(cuptiProfilerHostGetNumOfPasses)*>(nullptr),
       "cuptiProfilerHostGetNumOfPasses")(&passes);
  return advance(given, CUpti_RangeProfiler_SetConfig_Params_STRUCT_SIZE, prepared, configured,
                 passes.numOfPasses > 0 && given->pCounterDataImage == data &&
                     given->counterDataImageSize == data_bytes && given->range == CUPTI_AutoRange &&
                     given->replayMode == CUPTI_KernelReplay && given->maxRangesPerPass >= kernels &&
                     given->numNestingLevels == 1 && given->minNestingLevel == 1 && given->passIndex == 0 &&
                     given->targetNestingLevel == 1);
}

CUptiResult cuptiRangeProfilerStart(CUpti_RangeProfiler_Start_Params* given) {
  return advance(given, CUpti_RangeProfiler_Start_Params_STRUCT_SIZE, configured, started);
}

CUptiResult cuptiRangeProfilerStop(CUpti_RangeProfiler_Stop_Params* given) {
  given->isAllPassSubmitted = 1;
  return advance(given, CUpti_RangeProfiler_Stop_Params_STRUCT_SIZE, started, stopped);
}

CUptiResult cuptiRangeProfilerDecodeData(CUpti_RangeProfiler_DecodeData_Params* given) {
  given->numOfRangeDropped = 0;
  *data = decoded_mark;
  return advance(given, CUpti_RangeProfiler_DecodeData_Params_STRUCT_SIZE, stopped, decoded);
}

CUptiResult cuptiRangeProfilerGetCounterDataInfo(CUpti_RangeProfiler_GetCounterDataInfo_Params* given) {
  given->numTotalRanges = kernels;
  return verdict(given->structSize == CUpti_RangeProfiler_GetCounterDataInfo_Params_STRUCT_SIZE &&
                 given->counterDataImageSize == data_bytes && *given->pCounterDataImage == decoded_mark);
}

CUptiResult cuptiProfilerHostEvaluateToGpuValues(CUpti_Profiler_Host_EvaluateToGpuValues_Params* given) {
  static const std::map<std::string, std::array<double, kernels>> values{
      {"dram__bytes_read.sum", {4000, 96}},
      {"dram__bytes_write.sum", {1000, 24}},
      {"lts__t_sectors_lookup_hit.sum", {20, 10}},
      {"lts__t_sectors_lookup_miss.sum", {0, 10}},
      {"sm__warps_active.avg.pct_of_peak_sustained_active", {60, 20}},
      {"gpu__time_duration.sum", {300, 100}}};
  for (std::size_t i = 0; i < given->numMetrics; ++i) {
    given->pMetricValues[i] = values.at(given->ppMetricNames[i]).at(given->rangeIndex);
  }
  return verdict(given->structSize == CUpti_Profiler_Host_EvaluateToGpuValues_Params_STRUCT_SIZE &&
                 given->pHostObject != nullptr && given->counterDataImageSize == data_bytes &&
                 *given->pCounterDataImage == decoded_mark);
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
