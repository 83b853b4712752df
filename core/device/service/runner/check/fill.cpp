#include "core/device/service/runner/check/fill.h"

#include "core/base/error.h"
#include "core/base/half.h"
#include "core/device/backend/cpu/machine.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>
#include <fstream>
#include <thread>

namespace ridgeline::measure {
namespace {

constexpr std::int64_t chunk = 1 << 18;

std::uint64_t scramble(std::uint64_t x) {
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

std::uint64_t draw(std::uint64_t key, std::int64_t i) {
  return scramble(key + 0x9e3779b97f4a7c15 * i);
}

// In 32 bits, so that it vectorises.
#if defined(__x86_64__) && !defined(RIDGELINE_NO_CLONES)
__attribute__((target_clones("avx2", "default")))
#endif
void fill_f32(float* to, std::uint32_t count,
                                                                std::uint64_t key, float low, float width) {
  for (std::uint32_t i = 0; i < count; ++i) {
    std::uint32_t x = i + static_cast<std::uint32_t>(key);
    x = (x ^ x >> 16) * 0x7feb352d + static_cast<std::uint32_t>(key >> 32);
    x = (x ^ x >> 15) * 0x846ca68b;
    to[i] = low + width * 0x1p-23F * static_cast<float>(static_cast<std::int32_t>((x ^ x >> 16) >> 9));
  }
}

void fill_random(const Buffer& buffer, std::uint64_t key, char* to, std::int64_t count) {
  const auto low = static_cast<double>(buffer.low);
  const auto width = static_cast<double>(buffer.high - buffer.low);
  const auto uniform = [&](std::int64_t i) {
    return low + width * 0x1p-53 * static_cast<double>(draw(key, i) >> 11);
  };
  const int size = size_of(buffer.type);
  if (buffer.type == Type::f32) {
    fill_f32(reinterpret_cast<float*>(to), count, key, static_cast<float>(low), static_cast<float>(width));
  } else if (buffer.type == Type::f64) {
    for (std::int64_t i = 0; i < count; ++i) {
      reinterpret_cast<double*>(to)[i] = uniform(i);
    }
  } else if (is_real(buffer.type)) {
    const auto round = buffer.type == Type::f16 ? to_f16 : to_bf16;
    for (std::int64_t i = 0; i < count; ++i) {
      reinterpret_cast<std::uint16_t*>(to)[i] = round(static_cast<float>(uniform(i)));
    }
  } else {
    const auto first = static_cast<__int128_t>(std::ceil(buffer.low));
    const auto choices =
        static_cast<__uint128_t>(std::max(std::ceil(buffer.high) - std::ceil(buffer.low), 1.0L));
    for (std::int64_t i = 0; i < count; ++i) {
      const auto value = static_cast<std::uint64_t>(first + (draw(key, i) * choices >> 64));
      std::memcpy(to + i * size, &value, size);
    }
  }
}

void fill_value(const std::string& element, char* to, std::int64_t count) {
  const std::size_t bytes = count * element.size();
  for (std::size_t done = element.copy(to, element.size()); done < bytes; done *= 2) {
    std::memcpy(to + done, to, std::min(done, bytes - done));
  }
}

} // namespace

void read_data(const DataFile& file, std::span<char> data) {
  std::ifstream stream(file.path, std::ios::binary);
  if (!stream.seekg(file.offset).read(data.data(), std::ssize(data))) {
    throw InputError(fmt::format("cannot read {} bytes of data from {}", data.size(), file.path));
  }
}

void fill_buffer(const Buffer& buffer, std::uint64_t seed, std::span<char> data) {
  if (buffer.fill == Buffer::Fill::file) {
    read_data(buffer.file, data);
    return;
  }
  std::atomic<std::int64_t> next = 0;
  const auto work = [&] {
    for (std::int64_t start = next.fetch_add(chunk); start < buffer.count; start = next.fetch_add(chunk)) {
      char* to = data.data() + start * size_of(buffer.type);
      const std::int64_t count = std::min(chunk, buffer.count - start);
      if (buffer.fill == Buffer::Fill::random) {
        fill_random(buffer, draw(scramble(seed), start + 1), to, count);
      } else {
        fill_value(bytes_of(buffer.type, buffer.fill == Buffer::Fill::value ? buffer.low : 0), to, count);
      }
    }
  };
  std::vector<std::jthread> helpers;
  for (std::int64_t i = 1; i < std::min<std::int64_t>(cpu::host_target().threads, buffer.count / chunk);
       ++i) {
    helpers.emplace_back(work);
  }
  work();
}

} // namespace ridgeline::measure
