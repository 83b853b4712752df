// Stands in for the parts of CUPTI that need a driver, and hands over records built from CUPTI's own structs.
// The real library walks the buffer and names the calls.
#include "tests/core/profiler/capture/programs/real_cupti.h"

#include <cupti.h>

#include <cstdlib>
#include <cstring>
#include <mutex>
#include <set>
#include <string>
#include <unistd.h>
#include <utility>

namespace {

struct State {
  std::mutex mutex;
  CUpti_BuffersCallbackRequestFunc request = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete = nullptr;
  CUpti_TimestampCallbackFunc clock = nullptr;
  bool has_system_ids = false;
  std::set<CUpti_ActivityKind> enabled;
  std::string records;
  std::size_t dropped = 0;
};

State& state() {
  static auto* const one = new State;
  return *one;
}

template <typename Record, typename Fill>
void add(CUpti_ActivityKind kind, Fill fill) {
  Record record{};
  record.kind = kind;
  fill(record);
  const std::lock_guard lock(state().mutex);
  if (state().enabled.contains(kind)) {
    state().records.append(reinterpret_cast<const char*>(&record), sizeof record);
  }
}

// Gives its time, once the call has ended.
std::uint64_t call(CUpti_ActivityKind kind, CUpti_CallbackId id, std::uint32_t correlation) {
  const std::uint64_t start = state().clock();
  usleep(2000);
  add<CUpti_ActivityAPI>(kind, [&](auto& record) {
    record.cbid = id;
    record.start = start + 500'000;
    record.end = start + 1'000'000;
    record.threadId = state().has_system_ids ? gettid() : 1;
    record.correlationId = correlation;
  });
  return state().clock();
}

template <typename Record, typename Fill>
void work(CUpti_ActivityKind kind, std::uint64_t start, std::uint64_t duration, std::uint32_t correlation,
          Fill fill) {
  add<Record>(kind, [&](Record& record) {
    record.start = start;
    record.end = start + duration;
    record.deviceId = 1;
    record.contextId = 4;
    record.streamId = 13;
    record.correlationId = correlation;
    fill(record);
  });
}

void kernel(std::uint64_t start, std::uint64_t duration, std::uint32_t correlation, std::uint64_t node) {
  work<CUpti_ActivityKernel10>(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, start, duration, correlation,
                               [&](auto& record) {
                                 record.name = node == 0 ? "_Z5saxpyPf" : "node";
                                 record.gridX = 2, record.gridY = 3, record.gridZ = 4;
                                 record.blockX = 32, record.blockY = 5, record.blockZ = 6;
                                 record.registersPerThread = 40;
                                 record.staticSharedMemory = 100, record.dynamicSharedMemory = 28;
                                 record.graphNodeId = node;
                               });
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" void stand_in_work() {
  if (state().clock == nullptr) {
    return;
  }
  add<CUpti_ActivityDevice5>(CUPTI_ACTIVITY_KIND_DEVICE, [](auto& record) {
    record.id = 1, record.name = "Stand-in GPU", record.numMultiprocessors = 132,
    record.computeCapabilityMajor = 9;
  });
  add<CUpti_ActivityContext3>(CUPTI_ACTIVITY_KIND_CONTEXT,
                              [](auto& record) { record.contextId = 4, record.deviceId = 1; });
  kernel(call(CUPTI_ACTIVITY_KIND_RUNTIME, CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000, 1), 700, 1, 0);
  call(CUPTI_ACTIVITY_KIND_RUNTIME, CUPTI_RUNTIME_TRACE_CBID_cudaProfilerStart_v4000, 2);
  const std::uint64_t start = call(CUPTI_ACTIVITY_KIND_DRIVER, CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch, 3);
  call(CUPTI_ACTIVITY_KIND_RUNTIME, CUPTI_RUNTIME_TRACE_CBID_cudaProfilerStop_v4000, 4);
  // They run after the stop, and overlap.
  kernel(start + 9'000'000, 50, 3, 1);
  kernel(start + 9'000'040, 60, 3, 2);
  kernel(0, 0, 5, 0);
  const std::uint64_t late = start + 10'000'000;
  work<CUpti_ActivityMemcpy6>(CUPTI_ACTIVITY_KIND_MEMCPY, late, 30, 6, [](auto& record) {
    record.bytes = 5'000'000'000, record.copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_HTOD;
    record.srcKind = CUPTI_ACTIVITY_MEMORY_KIND_PINNED, record.dstKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE;
  });
  work<CUpti_ActivityMemcpyPtoP4>(CUPTI_ACTIVITY_KIND_MEMCPY2, late + 30, 20, 7, [](auto& record) {
    record.bytes = 16, record.copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_PTOP;
  });
  work<CUpti_ActivityMemset4>(CUPTI_ACTIVITY_KIND_MEMSET, late + 50, 10, 8,
                              [](auto& record) { record.bytes = 64, record.value = 7; });
  add<CUpti_ActivitySynchronization2>(CUPTI_ACTIVITY_KIND_SYNCHRONIZATION, [&](auto& record) {
    record.type = CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_SYNCHRONIZE;
    record.start = late, record.end = late + 99, record.contextId = 4, record.streamId = 13;
  });
  const std::lock_guard lock(state().mutex);
  state().dropped = 11;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* /*subscriber*/, CUpti_CallbackFunc /*callback*/,
                           void* /*data*/) {
  return std::getenv("STAND_IN_TAKEN") == nullptr ? CUPTI_SUCCESS
                                                  : CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
}

CUptiResult cuptiEnableCallback(uint32_t /*on*/, CUpti_SubscriberHandle /*subscriber*/,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  return domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING
             ? CUPTI_SUCCESS
             : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType type) {
  state().has_system_ids = type == CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc clock) {
  state().clock = clock;
  return state().enabled.empty() ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_OPERATION;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  state().request = request;
  state().complete = complete;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  state().enabled.insert(kind);
  return state().request != nullptr ? CUPTI_SUCCESS : CUPTI_ERROR_NOT_INITIALIZED;
}

// Only a forced flush delivers, as when a record is not yet complete.
CUptiResult cuptiActivityFlushAll(uint32_t flag) {
  if (flag == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) {
    std::uint8_t* buffer = nullptr;
    std::size_t bytes = 0;
    std::size_t maximum = 0;
    state().request(&buffer, &bytes, &maximum);
    state().complete(nullptr, 0, buffer, bytes, state().records.copy(reinterpret_cast<char*>(buffer), bytes));
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext /*context*/, uint32_t /*stream*/, size_t* dropped) {
  *dropped = std::exchange(state().dropped, 0);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t* buffer, size_t bytes, CUpti_Activity** record) {
  return real(cuptiActivityGetNextRecord, __func__)(buffer, bytes, record);
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char** name) {
  return real(cuptiGetCallbackName, __func__)(domain, id, name);
}

CUptiResult cuptiGetResultString(CUptiResult result, const char** text) {
  return real(cuptiGetResultString, __func__)(result, text);
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
