// A measured ratio of two times, given no more exactly than its 95% interval supports. `spread` is the factor
// from the ratio to either end of that interval.
#pragma once

#include <string>

namespace ridgeline {

// False if the interval is wide and includes 1.
[[nodiscard]] bool is_supported_speed_up(double ratio, double spread);
// "1.25×", "≈1×", "≥2.10×" or "≤0.50×". Empty if it is not supported.
[[nodiscard]] std::string speed_up_text(double ratio, double spread);

} // namespace ridgeline
