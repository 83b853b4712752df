// The hash behind fingerprints and the identity of records. Libraries store its results, so it cannot change.
#pragma once

#include <cstdint>
#include <string_view>

namespace ridgeline {

[[nodiscard]] constexpr std::uint64_t mixed(std::uint64_t bits) {
  for (int round = 0; round < 3; ++round) {
    bits = (bits ^ (bits >> 32)) * 0x9e3779b97f4a7c15 + 1;
  }
  return bits;
}

[[nodiscard]] constexpr std::uint64_t hash_of(std::string_view text) {
  std::uint64_t hash = 0;
  for (const unsigned char c : text) {
    hash = mixed(hash + c);
  }
  return hash;
}

// For megabytes: it takes whole words. `hash` is that of what came before.
[[nodiscard]] std::uint64_t content_hash(std::uint64_t hash, std::string_view bytes);

} // namespace ridgeline
