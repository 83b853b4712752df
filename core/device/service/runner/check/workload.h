// A task's buffers on the host, and the judge of what a kernel leaves in them.
#pragma once

#include "core/compiler/tensor/reference/checker.h"
#include "core/device/backend/cpu/arguments.h"
#include "core/device/measure/workers/messages.h"

#include <functional>

namespace ridgeline::measure {

struct Slot {
  std::string name;
  std::span<char> data;
  Buffer::Role role = Buffer::Role::input;
  bool restored = false; // An output whose first content matters, so each call needs it afresh.
};

class Workload {
public:
  virtual ~Workload() = default;

  [[nodiscard]] virtual cpu::Arguments& arguments() = 0;
  [[nodiscard]] virtual const std::vector<Slot>& slots() const = 0;
  // `run_reference` runs the set-up's reference on the host's buffers as they are. Throws WorkError.
  virtual void learn(const std::function<void()>& /*run_reference*/) {}
  // A sentence on how it checks.
  [[nodiscard]] virtual std::string method() const = 0;

  // Poisons the outputs, or gives them their declared fill.
  virtual void reset_outputs() = 0;
  // Only those that are `restored`.
  virtual void restore_outputs() {}
  // On the outputs as they are. Unless `whole`, it may look at only a part of a large one.
  [[nodiscard]] virtual tensor::Verdict verdict(bool whole) const = 0;
  // About how long a `whole` verdict takes; 0 where it would make no difference.
  [[nodiscard]] virtual double whole_check_s() const { return 0; }

  // Learns the answers on hard inputs, where those come from the reference. It leaves the ordinary inputs in
  // place.
  virtual void widen(const std::function<void()>& /*run_reference*/) {}
  [[nodiscard]] virtual std::size_t hard_sets() const = 0;
  // Gives the inputs one of those sets, or the ordinary data again. Verdicts then say which.
  virtual void use_inputs(std::optional<std::size_t> hard_set) = 0;
};

// For an index expression.
[[nodiscard]] std::unique_ptr<Workload> program_workload(const RunnerSetup& setup, const Task& task);
// For the set-up's test data.
[[nodiscard]] std::unique_ptr<Workload> kernel_workload(const RunnerSetup& setup);

} // namespace ridgeline::measure
