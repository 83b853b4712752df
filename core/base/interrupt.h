// Turns Ctrl-C and SIGTERM into a stop request, so that a study ends in good order. A second one, a second or
// more later, ends the program at once; every trial is in the library by then anyway.
#pragma once

#include <stop_token>
#include <thread>

namespace ridgeline {

// Make it before any other thread, which would otherwise be sent the signals.
class Interrupt {
public:
  Interrupt();
  Interrupt(const Interrupt&) = delete;
  Interrupt& operator=(const Interrupt&) = delete;
  ~Interrupt();

  [[nodiscard]] std::stop_token token() const { return source_.get_token(); }

private:
  std::stop_source source_;
  std::jthread listener_;
};

} // namespace ridgeline
