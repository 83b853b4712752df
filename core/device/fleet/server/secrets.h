// The secrets that `fleet serve` makes. Both throw WorkError.
#pragma once

#include <string>

namespace ridgeline::fleet {

// Both are PEM text.
struct Certificate {
  std::string certificate;
  std::string key;
};

// It signs itself. Each file of credentials holds it and trusts no other, so the name need not be a host's.
[[nodiscard]] Certificate make_certificate(const std::string& name);
// 256 bits, as hexadecimal digits.
[[nodiscard]] std::string make_password();

} // namespace ridgeline::fleet
