#include "tests/support/stand_in/gpu.h"

#include "core/base/clock.h"

#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace stand_in {
namespace {

constexpr std::size_t queue_depth = 1024;

sigjmp_buf escape;

[[noreturn]] void deadlock(const char* cause) {
  std::fprintf(stderr, "stand-in: deadlock: %s\n", cause);
  std::abort();
}

// A stray access is an error of the GPU's, not a crash of the host.
bool survives(const std::function<void()>& command) {
  static std::vector<char> stack(1 << 16);
  const stack_t spare{.ss_sp = stack.data(), .ss_flags = 0, .ss_size = stack.size()};
  sigaltstack(&spare, nullptr);
  struct sigaction action{};
  action.sa_handler = [](int) { siglongjmp(escape, 1); };
  action.sa_flags = SA_ONSTACK;
  sigaction(SIGSEGV, &action, nullptr);
  if (sigsetjmp(escape, 1) != 0) {
    std::signal(SIGSEGV, SIG_DFL);
    return false;
  }
  command();
  std::signal(SIGSEGV, SIG_DFL);
  return true;
}

} // namespace

Gpu& gpu() {
  static Gpu one;
  return one;
}

std::string setting(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

CUresult Gpu::enqueue(CUstream stream, std::function<void()> command) {
  if (!has_context || stream == nullptr) {
    return has_context ? CUDA_ERROR_INVALID_HANDLE : CUDA_ERROR_INVALID_CONTEXT;
  }
  if (queue.size() == queue_depth) {
    drain();
  }
  if (sticky == CUDA_SUCCESS) {
    queue.push_back(std::move(command));
  }
  return sticky;
}

CUresult Gpu::drain() {
  if (is_gate_open && !is_gate_open()) {
    deadlock("the host waits for a stream that waits for the host");
  }
  for (; !queue.empty() && sticky == CUDA_SUCCESS; queue.pop_front()) {
    const double start_s = ridgeline::now_s();
    sticky = survives(queue.front()) ? CUDA_SUCCESS : CUDA_ERROR_ILLEGAL_ADDRESS;
    const double spent_s = ridgeline::now_s() - start_s;
    clock_s += spent_s;
    busy_energy_j += power_w * spent_s;
  }
  return sticky;
}

} // namespace stand_in
