// The f64 functions. All but the logarithms rest on one polynomial for e^r - 1. pow builds on their parts.
#pragma once

#include "core/compiler/codegen/llvm/builder/ir_math.h"

namespace ridgeline::codegen {

class F64Math : protected RealMath {
public:
  using RealMath::RealMath;

  // `low` is a small addend to x, or null.
  Value exp(Value x, Value low = nullptr);
  Value expm1(Value x);
  Value sigmoid(Value x);
  Value tanh(Value x);
  Value erf(Value x);
  Value gelu(Value x);
  Value log(Value x);
  Value log1p(Value x);

protected:
  // So few bits that a product with any exponent is exact.
  static constexpr double ln2_high = 0x1.62e42fefa38p-1;
  static constexpr double ln2_low = 0x1.ef35793c7673p-45;

  // Of an x that is positive and finite.
  Parts parts_of(Value x);

private:
  // e^x = 2^n * (1 + gap), where n is in the low bits of `rounded`.
  struct Power {
    Value rounded;
    Value gap;
  };
  Power power_of(Value x, Value low = nullptr);
  // e^x + addend, for |x| under 700. With an addend of -1 it stays accurate as x nears zero.
  Value exp_plus(Value x, double addend);
  Value log_erfc(Value size);
  // The exponent of Parts plus 1023, as a word, for a normal x.
  Value biased_exponent(Value x);
  Value unbiased(Value exponent);
  Value log_of(Parts parts);
};

} // namespace ridgeline::codegen
