// Checks a kernel as the tuner checks a new best: on ordinary inputs, then on hard ones.
#pragma once

#include "core/compiler/tensor/reference/checker.h"
#include "core/compiler/tensor/reference/inputs.h"
#include "core/device/backend/cpu/arguments.h"

#include "core/space/trial/target.h"
#include <functional>

namespace ridgeline::testing {

// The first fault, or an empty text. `run` must read its constants afresh. Of the hard sets it takes the
// mixed one and one that `seed` picks.
inline std::string fault_on_any_inputs(const tensor::Program& program, cpu::Arguments& arguments,
                                       std::uint64_t seed, const std::function<void()>& run,
                                       Accuracy accuracy = Accuracy::standard) {
  std::vector<tensor::Inputs> hard = tensor::hard_inputs(program);
  std::erase_if(hard,
                [&](const tensor::Inputs& each) { return accuracy == Accuracy::fast && each.is_uneven(); });
  for (const tensor::Inputs inputs :
       {tensor::ordinary_inputs(program).front(), hard.front(), hard[1 + seed % (hard.size() - 1)]}) {
    arguments.fill(program, seed, inputs, 1);
    poison_outputs(program, arguments.all());
    run();
    const bool is_hard = inputs.kind >= tensor::Inputs::Kind::mixed;
    const tensor::Checker checker(program, arguments.all(), 1, std::nullopt, is_hard);
    if (const std::string fault =
            checker.check_whole(arguments.all()).fault.value_or(arguments.take_overrun().value_or(""));
        !fault.empty()) {
      return "with " + inputs.description() + " from seed " + std::to_string(seed) + ", " + fault;
    }
  }
  return "";
}

} // namespace ridgeline::testing
