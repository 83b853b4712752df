// Hashes. New code uses `xxhash`. The others stay hand-written because libraries and exports store their
// values, which xxHash cannot give: a changed value would separate a study from its kernel, model or log.
// tests/core/base/hash_test.cpp pins those values.
#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>

namespace ridgeline {

// XXH3. `seed` may be the hash of what came before.
[[nodiscard]] std::uint64_t xxhash(std::string_view bytes, std::uint64_t seed = 0);

// The step of `hash_of` and `content_hash`. It also draws the inputs that kernels are checked on.
[[nodiscard]] constexpr std::uint64_t mixed(std::uint64_t bits) {
  for (int round = 0; round < 3; ++round) {
    bits = (bits ^ (bits >> 32)) * 0x9e3779b97f4a7c15 + 1;
  }
  return bits;
}

// Stored for recorded spaces and for the records of tuning logs.
[[nodiscard]] constexpr std::uint64_t hash_of(std::string_view text) {
  std::uint64_t hash = 0;
  for (const unsigned char c : text) {
    hash = mixed(hash + c);
  }
  return hash;
}

// Stored for models and their weights. It takes whole words. `hash` is that of what came before.
[[nodiscard]] std::uint64_t content_hash(std::uint64_t hash, std::string_view bytes);

// FNV-1a, of bytes or of whole numbers. Stored in 64 bits for source texts, and in 32 for the pattern of a
// sparse matrix.
template <typename Hash, typename Items>
[[nodiscard]] constexpr Hash fnv1a(const Items& items,
                                   Hash hash = sizeof(Hash) == 8 ? 0xcbf29ce484222325 : 0x811c9dc5) {
  constexpr Hash prime = sizeof(Hash) == 8 ? 0x100000001b3 : 0x01000193;
  for (const std::make_unsigned_t<typename Items::value_type> item : items) {
    hash = (hash ^ item) * prime;
  }
  return hash;
}

} // namespace ridgeline
