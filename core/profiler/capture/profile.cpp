#include "core/profiler/capture/profile.h"

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "core/profiler/capture/event_buffer_folder.h"
#include "core/profiler/capture/event_buffer_reader.h"
#include "core/profiler/capture/sampler.h"
#include "core/profiler/capture/survivors.h"
#include "core/profiler/capture/windows.h"

#include <csignal>
#include <dlfcn.h>
#include <sys/wait.h>
#include <thread>

namespace ridgeline::capture {
namespace {

constexpr std::int64_t sample_period_ns = 20'000'000;
constexpr std::int64_t compare_period_ns = 1'000'000'000;
constexpr auto poll_period = std::chrono::milliseconds(5);
constexpr double grace_s = 0.5;

std::unique_ptr<ridgeline::Process> start_program(const Options& options,
                                                  const std::vector<std::string>& environment) {
  const ridgeline::Process::Setup setup{.command = options.command,
                                        .environment = environment,
                                        .output = options.output,
                                        .shares_input = options.output < 0};
  try {
    return std::make_unique<ridgeline::Process>(setup);
  } catch (const WorkError& error) {
    throw InputError(error.what());
  }
}

// Gives those that are still there after a moment, in which helpers that end with their parent do so.
std::vector<std::string> wait_for_survivors(const EventBufferFolder& folder) {
  std::vector<std::string> found = survivors(folder.path());
  for (const double end_s = now_s() + grace_s; !found.empty() && now_s() < end_s;) {
    std::this_thread::sleep_for(4 * poll_period);
    found = survivors(folder.path());
  }
  return found;
}

bool has_ended(const ridgeline::Process& program) {
  siginfo_t info{};
  return waitid(P_PID, program.id(), &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

} // namespace

bool has_driver() {
  return dlopen("libcuda.so.1", RTLD_LAZY) != nullptr;
}

Profile profile(const Options& options, const Hooks& hooks) {
  if (options.command.empty()) {
    throw InputError(
        "name the program to profile, such as: ridgeline profile -o run.trace -- python train.py");
  }
  const EventBufferFolder folder;
  Control& control = folder.control();
  // Before the clock starts, since looking for CUPTI may take a while.
  const std::vector<std::string> environment = folder.environment();
  trace::Builder builder;
  Timebase timebase;
  builder.set_origin(timebase.origin_unix_ns());
  control.counts_cycles = timebase.counts_cycles();
  // The recorders start a little early, so that nothing is missed between two polls. What is over is cut
  // later.
  const auto is_wanted = [&](std::int64_t time_ns) {
    const double time_s = static_cast<double>(time_ns) * 1e-9;
    return time_s > options.delay_s - 0.1 &&
           (!options.duration_s || time_s <= options.delay_s + *options.duration_s);
  };
  control.recording = is_wanted(0);

  const std::unique_ptr<ridgeline::Process> program = start_program(options, environment);
  Sampler sampler(builder, program->id());
  for (std::int64_t sample_ns = 0, compare_ns = compare_period_ns; !has_ended(*program);
       std::this_thread::sleep_for(poll_period)) {
    const std::int64_t now_ns = timebase.now_ns();
    control.recording = is_wanted(now_ns);
    if (const int signal = hooks.signal ? hooks.signal() : 0; signal != 0) {
      kill(program->id(), signal);
    }
    if (now_ns >= sample_ns && control.recording) {
      sampler.sample(now_ns);
      for (const auto& [name, value] : hooks.counters ? hooks.counters() : std::map<std::string, double>()) {
        builder.add_sample(builder.counter(builder.process(program->id()), name), {now_ns, value});
      }
      // With many threads a sample is slow, and is then taken less often.
      sample_ns = now_ns + std::max(sample_period_ns, 20 * (timebase.now_ns() - now_ns));
    }
    if (now_ns >= compare_ns) {
      timebase.compare();
      compare_ns = now_ns + compare_period_ns;
    }
  }
  const int status = program->wait();
  if (const std::vector<std::string> names = wait_for_survivors(folder); !names.empty()) {
    builder.warn("the trace ends with the program, so it lacks what these went on to do: " +
                     trace::valid_utf8(join(names, ", ")),
                 0);
  }
  control.recording = false;
  timebase.compare();

  std::error_code removed;
  for (const auto& entry : std::filesystem::directory_iterator(folder.path(), removed)) {
    read_event_buffer(entry.path(), timebase, builder);
  }
  if (removed) {
    builder.warn("all records are lost, because the program removed the temporary folder", 0);
  }
  for (const Loss& loss : folder.losses()) {
    builder.warn(loss.text, loss.count);
  }
  return {wanted_part(std::move(builder).finish(), options), status};
}

} // namespace ridgeline::capture
