#include "core/base/interrupt.h"

#include "core/base/clock.h"

#include <csignal>
#include <unistd.h>

namespace ridgeline {

Interrupt::Interrupt() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  listener_ = std::jthread([this, signals](const std::stop_token& closing) {
    double first_s = 0;
    for (int signal = 0; sigwait(&signals, &signal) == 0 && !closing.stop_requested();) {
      // Tools such as `timeout` signal a process and then its group, which is one request and not two.
      if (source_.request_stop()) {
        first_s = now_s();
      } else if (now_s() - first_s >= 1) {
        _exit(128 + SIGINT);
      }
    }
  });
}

Interrupt::~Interrupt() {
  listener_.request_stop();
  pthread_kill(listener_.native_handle(), SIGINT);
}

} // namespace ridgeline
