#include "core/base/hash.h"

// As a header alone, so that a worker needs no further library.
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace ridgeline {

std::uint64_t xxhash(std::string_view bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::uint64_t content_hash(std::uint64_t hash, std::string_view bytes) {
  // Separate lanes keep the multiplier busy.
  std::array<std::uint64_t, 4> lanes{};
  for (std::size_t at = 0; at < bytes.size(); at += sizeof lanes) {
    std::array<std::uint64_t, 4> words{};
    std::memcpy(words.data(), bytes.data() + at, std::min(sizeof words, bytes.size() - at));
    for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
      lanes[lane] = mixed(lanes[lane] + words[lane]);
    }
  }
  hash = mixed(hash + bytes.size());
  for (const std::uint64_t lane : lanes) {
    hash = mixed(hash + lane);
  }
  return hash;
}

} // namespace ridgeline
