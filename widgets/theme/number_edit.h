// Reads a number from a text box. A box, unlike a spin box, can be left empty to mean "no limit" or "choose".
#pragma once

#include <cstdint>
#include <optional>

class QLineEdit;

namespace ridgeline::widgets {

// Both give nothing for an empty box. On any other text that is not such a number they mark the box, and
// throw an InputError that calls it by its accessible name.
[[nodiscard]] std::optional<std::int64_t> read_whole(QLineEdit* edit, std::int64_t minimum,
                                                     std::int64_t maximum);
[[nodiscard]] std::optional<double> read_positive(QLineEdit* edit);

} // namespace ridgeline::widgets
