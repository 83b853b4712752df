// Runs the AMX instructions that a CPU lacks, from their machine code, as Intel's manual describes
// them.
#pragma once

#include <csignal>
#include <cstdint>

namespace ridgeline::testing {

// While it lives, it handles SIGILL on every thread. It aborts on what would be a fault on the real unit.
class AmxEmulator {
public:
  AmxEmulator();
  AmxEmulator(const AmxEmulator&) = delete;
  AmxEmulator& operator=(const AmxEmulator&) = delete;
  ~AmxEmulator();

private:
  struct sigaction before_{};
};

} // namespace ridgeline::testing
