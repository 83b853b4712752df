#include "core/device/service/serve.h"

#include "core/device/measure/workers/channel.h"
#include "core/device/service/range.h"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>

namespace ridgeline::measure {
namespace {

constexpr int channel = 3;

void set_timer(std::int64_t time_us) {
  const itimerval timer{.it_value = {.tv_sec = time_us / 1000000, .tv_usec = time_us % 1000000}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

const char* title_of(Verb verb) {
  switch (verb) {
  case Verb::build:
    return "Build";
  case Verb::set_up:
    return "Set up the task";
  case Verb::baseline:
    return "Baseline";
  case Verb::measure:
    return "Trial";
  case Verb::race:
    return "Final race";
  default:
    return "Other request";
  }
}

} // namespace

Timeout::Timeout(double time_s) {
  set_timer(static_cast<std::int64_t>(std::clamp(time_s * 1e6, 1.0, 1e14)));
}

Timeout::~Timeout() {
  set_timer(0);
}

int serve(const std::function<std::string(Verb, std::string_view)>& answer) {
  struct stat status{};
  if (fstat(channel, &status) != 0 || !S_ISSOCK(status.st_mode)) {
    std::fputs("This is one of Ridgeline's workers. `ridgeline tune` starts it.\n", stderr);
    return 2;
  }
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // The parent may have died before that, leaving a request behind.
  if (pollfd watch{.fd = channel, .events = POLLRDHUP}; poll(&watch, 1, 0) > 0) {
    return 0;
  }
  fcntl(channel, F_SETFD, FD_CLOEXEC);
  std::signal(SIGALRM, SIG_DFL);
  // Slurm and systemd signal every process of a job. The parent then ends this one, and blames no config.
  std::signal(SIGTERM, SIG_IGN);
  // A kernel's crash is a result, and no reason to dump its tensors to disk.
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  rl_ranges_attach();

  while (const auto request = receive_message(channel)) {
    Answer kind = Answer::done;
    std::string body;
    try {
      const auto verb = static_cast<Verb>(request->front());
      const Range range(title_of(verb));
      body = answer(verb, std::string_view(*request).substr(1));
    } catch (const std::exception& error) {
      kind = Answer::failed;
      body = dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "out of memory" : error.what();
    }
    if (!send_message(channel, static_cast<char>(kind), body)) {
      break;
    }
  }
  return 0;
}

} // namespace ridgeline::measure
