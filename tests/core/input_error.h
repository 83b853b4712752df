// For tests of bad input, which check the message.
#pragma once

#include "core/base/error.h"

namespace ridgeline::testing {

// What `action` throws as an InputError, or "no error".
template <typename Action>
std::string input_error(Action action) {
  try {
    static_cast<void>(action());
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

} // namespace ridgeline::testing
