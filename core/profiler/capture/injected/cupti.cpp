// Records GPU activity through CUPTI, once the driver has loaded this library from $CUDA_INJECTION64_PATH.
#include "core/profiler/capture/injected/cupti_types.h"
#include "core/profiler/capture/injected/recorder.h"

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <dlfcn.h>
#include <mutex>
#include <optional>
#include <thread>
#include <unistd.h>

namespace ridgeline::capture {
namespace {

constexpr std::size_t buffer_bytes = 4 << 20;
// What CUPTI still holds is lost in a crash, so it is fetched this often.
constexpr auto flush_period = std::chrono::milliseconds(100);

cupti::Functions functions{};
pid_t owner = 0; // CUDA does not work in a forked child.
std::mutex flushing;
bool has_ended = false;

struct Record {
  const std::uint8_t* bytes;

  template <typename T = std::uint32_t>
  [[nodiscard]] T at(std::size_t offset) const {
    T value;
    std::memcpy(static_cast<void*>(&value), bytes + offset, sizeof value);
    return value;
  }
  [[nodiscard]] std::int64_t wide(std::size_t offset) const { return at<std::int64_t>(offset); }
};

std::optional<Activity> decode(Record record, const char*& name) {
  using enum Activity::Kind;
  switch (const auto kind = record.at(0)) {
  case cupti::kernel:
    name = record.at<const char*>(104);
    return Activity{kernel,
                    record.at(92),
                    record.wide(16),
                    record.wide(24),
                    record.at(40),
                    record.at(48),
                    {record.at(52), record.at(56), record.at(60), record.at(64), record.at(68), record.at(72),
                     record.at<std::uint16_t>(6), record.at(76) + record.at(80), record.wide(144)}};
  case cupti::copy:
  case cupti::peer_copy:
    return Activity{copy,
                    record.at(kind == cupti::copy ? 44 : 60),
                    record.wide(16),
                    record.wide(24),
                    record.at(32),
                    record.at(40),
                    {record.wide(8), record.bytes[4], record.bytes[5], record.bytes[6]}};
  case cupti::memset:
    return Activity{memset,
                    record.at(44),
                    record.wide(16),
                    record.wide(24),
                    record.at(32),
                    record.at(40),
                    {record.wide(8), record.at(4)}};
  case cupti::driver_call:
  case cupti::runtime_call:
    functions.call_name(kind == cupti::driver_call ? cupti::driver_domain : cupti::runtime_domain,
                        record.at(4), &name);
    return Activity{call, record.at(32), record.wide(8), record.wide(16), 0, record.at(28)};
  case cupti::wait:
    return Activity{wait,          record.at(24), record.wide(8), record.wide(16),
                    record.at(28), record.at(32), {record.at(4)}};
  case cupti::device:
    name = record.at<const char*>(136);
    return Activity{.kind = device,
                    .device = record.at(112),
                    .figures = {10 * record.at(104) + record.at(108), record.at(44)}};
  case cupti::context:
    return Activity{.kind = context, .device = record.at(8), .stream = record.at(4)};
  default:
    return std::nullopt;
  }
}

void give_buffer(std::uint8_t** buffer, std::size_t* bytes, std::size_t* max_records) {
  *buffer = static_cast<std::uint8_t*>(std::calloc(buffer_bytes, 1));
  *bytes = *buffer == nullptr ? 0 : buffer_bytes;
  *max_records = 0;
}

void take_buffer(void* context, std::uint32_t stream, std::uint8_t* buffer, std::size_t /*bytes*/,
                 std::size_t filled) {
  Recorder& recorder = Recorder::mine();
  for (std::uint8_t* record = nullptr; filled > 0 && functions.next_record(buffer, filled, &record) == 0;) {
    const char* name = nullptr;
    if (const std::optional<Activity> activity = decode({record}, name)) {
      recorder.add({Type::activity, recorder.slot_of(name)}, &*activity, sizeof *activity);
    }
  }
  std::free(buffer);
  if (std::size_t dropped = 0; functions.dropped(context, stream, &dropped) == 0 && dropped > 0) {
    recorder.warn("GPU records that CUPTI dropped", static_cast<std::uint32_t>(dropped));
  }
}

void* open_cupti() {
  const char* candidates = std::getenv(cupti_variable);
  // One that the program has loaded comes first, since two in one process do not work.
  for (const int loaded : {RTLD_NOLOAD, 0}) {
    for (std::string_view rest = candidates == nullptr ? "" : candidates; !rest.empty();) {
      const std::string name(rest.substr(0, rest.find('\n')));
      rest.remove_prefix(std::min(name.size() + 1, rest.size()));
      if (void* library = dlopen(name.c_str(), RTLD_NOW | loaded)) {
        return library;
      }
    }
  }
  return nullptr;
}

bool bind(void* library) {
  const auto find = [&]<typename T>(T*& function, const char* name) {
    return (function = reinterpret_cast<T*>(dlsym(library, name))) != nullptr;
  };
  return find(functions.subscribe, "cuptiSubscribe") &&
         find(functions.enable_callback, "cuptiEnableCallback") &&
         find(functions.set_thread_ids, "cuptiSetThreadIdType") &&
         find(functions.set_clock, "cuptiActivityRegisterTimestampCallback") &&
         find(functions.set_buffers, "cuptiActivityRegisterCallbacks") &&
         find(functions.enable, "cuptiActivityEnable") && find(functions.flush, "cuptiActivityFlushAll") &&
         find(functions.next_record, "cuptiActivityGetNextRecord") &&
         find(functions.dropped, "cuptiActivityGetNumDroppedRecords") &&
         find(functions.call_name, "cuptiGetCallbackName") &&
         find(functions.result_text, "cuptiGetResultString");
}

// False once the process is ending.
bool flush(bool for_good) {
  if (getpid() != owner) {
    return false;
  }
  const std::lock_guard lock(flushing);
  if (!has_ended) {
    functions.flush(for_good ? cupti::flush_forced : 0);
  }
  has_ended = has_ended || for_good;
  return !has_ended;
}

void keep_flushing() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  while (flush(false)) {
    std::this_thread::sleep_for(flush_period);
  }
}

// Gives why not, if it cannot.
std::string start_tracing() {
  void* library = open_cupti();
  if (library == nullptr || !bind(library)) {
    return "CUPTI of CUDA 12 or 13 was not found; set CUDA_HOME to the toolkit's folder";
  }
  void* subscriber = nullptr;
  // A context's records go with it, as at cudaDeviceReset.
  int result = functions.subscribe(
      &subscriber, [](void*, int, std::uint32_t, const void*) { functions.flush(0); }, nullptr);
  if (result == cupti::already_subscribed) {
    return "another profiler or a debugger has CUPTI, which serves one at a time";
  }
  result = result != 0
               ? result
               : functions.enable_callback(1, subscriber, cupti::resource_domain, cupti::context_ending);
  result = result != 0 ? result : functions.set_thread_ids(cupti::system_thread_ids);
  result = result != 0 ? result : functions.set_clock([] { return static_cast<std::uint64_t>(clock_ns()); });
  result = result != 0 ? result : functions.set_buffers(give_buffer, take_buffer);
  for (const int kind : {cupti::device, cupti::context, cupti::kernel, cupti::copy, cupti::peer_copy,
                         cupti::memset, cupti::runtime_call, cupti::driver_call, cupti::wait}) {
    result = result != 0 ? result : functions.enable(kind);
  }
  if (result != 0) {
    const char* text = "an unknown error";
    functions.result_text(result, &text);
    return std::string("CUPTI answered with ") + text;
  }
  owner = getpid();
  std::atexit([] { flush(true); });
  std::thread(keep_flushing).detach();
  return {};
}

} // namespace
} // namespace ridgeline::capture

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  using namespace ridgeline::capture;
  static std::once_flag once;
  std::call_once(once, [] {
    if (const std::string why = attach() ? start_tracing() : ""; !why.empty()) {
      Recorder::mine().warn("GPU activity is off: " + why);
    }
  });
  return 1;
}
