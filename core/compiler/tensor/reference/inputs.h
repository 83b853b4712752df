// The random data that a generated kernel is checked on. A kernel is timed on ordinary inputs. Hard ones show
// the faults that those hide: an algorithm that mixes large elements into small ones, a reduction that drops
// a NaN, or one that starts from zero.
#pragma once

#include "core/compiler/tensor/program.h"

#include <span>

namespace ridgeline::tensor {

struct Inputs {
  enum class Kind : std::uint8_t {
    // The ordinary kinds. Those after the first are for formulas that it does not suit.
    centred,
    positive,
    small,
    near_one,
    // The hard ones.
    mixed, // Scaled along every dimension, with a lone NaN and a lone infinity.
    scaled,
    offset,
    negative,
    mostly_zeros,
    lone_nan,
    lone_infinity,
  };
  Kind kind = Kind::centred;
  int dimension = 0; // That `scaled` varies along, counted from each tensor's last.

  // Whether its elements differ much in size, which an algorithm with no guard cannot bear.
  [[nodiscard]] bool is_uneven() const {
    return kind >= Kind::mixed && kind != Kind::offset && kind != Kind::negative;
  }
  // To follow "with": "a lone NaN".
  [[nodiscard]] std::string description() const;
};

// Each list is in the order to try them, and has only kinds that make a difference to the program.
[[nodiscard]] std::vector<Inputs> ordinary_inputs(const Program& program);
[[nodiscard]] std::vector<Inputs> hard_inputs(const Program& program);

// Fills the inputs among a kernel's arguments. Equal seeds give equal data.
void fill_inputs(const Program& program, std::span<void* const> arguments, std::uint64_t seed,
                 Inputs inputs = {}, int threads = 1);

} // namespace ridgeline::tensor
