// Turns messages into bytes and back, for processes of one build, on 64-bit little-endian machines. A struct
// takes part by having a `fields` function that ties its members.
//
// This stays hand-written because cereal 1.3 trusts the counts in a message, and a fleet's messages come from
// other machines: 8 damaged bytes made its binary archive fill 1 GB of memory before it failed, where this
// refuses them at once. It also added 0.6 s (18%) to the build of runner.cpp, and 73 files include this
// header.
#pragma once

#include "core/base/error.h"

#include <cmath>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace ridgeline::measure::wire {

struct Writer {
  std::string bytes;
  void raw(void* data, std::size_t size) { bytes.append(static_cast<const char*>(data), size); }
  void check_count(std::size_t) const {}
};

struct Reader {
  std::string_view bytes;
  void raw(void* data, std::size_t size) {
    check_count(size);
    std::memcpy(data, bytes.data(), size);
    bytes.remove_prefix(size);
  }
  void check_count(std::size_t count) const {
    if (count > bytes.size()) {
      throw WorkError("a worker's message is cut short");
    }
  }
};

// One function serves both directions, so that they cannot disagree.
template <typename Stream, typename T>
void transfer(Stream& stream, T& value) {
  if constexpr (requires { value.has_value(); }) {
    bool present = value.has_value();
    transfer(stream, present);
    if (present) {
      transfer(stream, value ? *value : value.emplace());
    } else {
      value.reset();
    }
  } else if constexpr (std::is_same_v<T, long double>) {
    // Its bits differ between x86-64 and AArch64. Two doubles hold any 64-bit whole number.
    auto high = static_cast<double>(value);
    auto low = std::isfinite(high) ? static_cast<double>(value - high) : 0.0;
    transfer(stream, high);
    transfer(stream, low);
    value = low == 0 ? high : static_cast<long double>(high) + low;
  } else if constexpr (std::is_same_v<T, bool>) {
    auto byte = static_cast<char>(value);
    transfer(stream, byte);
    value = byte != 0;
  } else if constexpr (std::is_trivially_copyable_v<T>) {
    stream.raw(&value, sizeof value);
  } else if constexpr (requires { typename T::mapped_type; }) {
    std::vector<std::pair<typename T::key_type, typename T::mapped_type>> entries(value.begin(), value.end());
    transfer(stream, entries);
    value = T(entries.begin(), entries.end());
  } else if constexpr (requires { typename T::second_type; }) {
    transfer(stream, value.first);
    transfer(stream, value.second);
  } else if constexpr (requires { value.resize(0); }) {
    std::size_t count = value.size();
    transfer(stream, count);
    stream.check_count(count);
    value.resize(count);
    if constexpr (std::is_same_v<T, std::string>) {
      stream.raw(value.data(), count);
    } else {
      for (auto& element : value) {
        transfer(stream, element);
      }
    }
  } else {
    std::apply([&](auto&... members) { (transfer(stream, members), ...); }, fields(value));
  }
}

template <typename T>
[[nodiscard]] std::string encode(T value) {
  Writer writer;
  transfer(writer, value);
  return std::move(writer.bytes);
}

template <typename T>
[[nodiscard]] T decode(std::string_view bytes) {
  Reader reader{bytes};
  T value{};
  transfer(reader, value);
  return value;
}

} // namespace ridgeline::measure::wire
