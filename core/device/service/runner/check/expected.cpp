#include "core/device/service/runner/check/expected.h"

#include "core/base/error.h"
#include "core/compiler/tensor/reference/elements.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace ridgeline::measure {
namespace {

constexpr std::int64_t block = 1024;
constexpr std::int64_t max_sampled = 4099;
constexpr std::int64_t max_measured =
    1 << 20; // Past twice this, the error is measured on evenly spaced elements.

template <typename T>
bool all_near(const char* output, const char* content, std::int64_t count, double relative, double absolute) {
  const auto* found = reinterpret_cast<const T*>(output);
  const auto* wanted = reinterpret_cast<const T*>(content);
  std::int64_t near = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    near += std::abs(found[i] - wanted[i]) <
            static_cast<T>(absolute) + static_cast<T>(relative) * std::abs(wanted[i]);
  }
  return near == count;
}

} // namespace

double usual_tolerance(Type type) {
  switch (type) {
  case Type::f16:
    return 4e-3;
  case Type::bf16:
    return 3e-2;
  case Type::f32:
    return 1e-4;
  case Type::f64:
    return 1e-11;
  default:
    return 0;
  }
}

double typical_size(Type type, const char* content, std::int64_t count) {
  std::vector<double> sizes;
  const std::int64_t step = count / max_sampled | 1;
  for (std::int64_t i = 0; i < count; i += step) {
    const auto size = static_cast<double>(std::abs(load(type, content + i * size_of(type))));
    if (size > 0 && std::isfinite(size)) {
      sizes.push_back(size);
    }
  }
  std::ranges::sort(sizes);
  return sizes.empty() ? 0 : sizes[sizes.size() / 2];
}

Expected::Expected(const Buffer& buffer, const Tolerance& tolerance, std::span<const char> content)
    : buffer_(buffer), content_(content.begin(), content.end()),
      relative_(tolerance.relative.value_or(usual_tolerance(buffer.type))) {
  // As bytes, so that its poison differs from both of its values.
  buffer_.type = buffer.type == Type::boolean ? Type::u8 : buffer.type;
  absolute_ = tolerance.absolute.value_or(
      is_real(buffer.type) ? relative_ * typical_size(buffer.type, content.data(), buffer.count) : 0);
  for (std::int64_t i = 0; i < buffer.count; ++i) {
    if (std::isfinite(load(buffer.type, &content[i * size_of(buffer.type)]))) {
      return;
    }
  }
  throw WorkError(
      fmt::format("no element of the answer for {} is a finite number, so nothing could be checked; "
                  "give the inputs a range that suits the kernel",
                  buffer.name));
}

// All ones is a NaN in every real type.
void Expected::poison(std::span<char> output) const {
  if (is_real(buffer_.type)) {
    std::ranges::fill(output, '\xff');
  } else {
    std::ranges::transform(content_, output.begin(),
                           [](char byte) { return static_cast<char>(byte ^ 0xaa); });
  }
}

bool Expected::is_wrong(std::int64_t i, const char* output) const {
  const int size = size_of(buffer_.type);
  const long double found = load(buffer_.type, output + i * size);
  const long double wanted = load(buffer_.type, &content_[i * size]);
  if (std::isnan(wanted)) {
    return !std::isnan(found) || std::count(output + i * size, output + (i + 1) * size, '\xff') == size;
  }
  return found != wanted &&
         !(std::isfinite(wanted) && std::abs(found - wanted) <= absolute_ + relative_ * std::abs(wanted));
}

std::pair<double, double> Expected::squares(std::span<const char> output) const {
  return tensor::with_elements(
      buffer_.type, static_cast<const void*>(output.data()), [&]<typename T>(const T* found) {
        const auto* wanted = reinterpret_cast<const T*>(content_.data());
        std::pair<double, double> sums;
        for (std::int64_t i = 0, step = buffer_.count / max_measured | 1; i < buffer_.count; i += step) {
          const auto answer = static_cast<double>(wanted[i]);
          if (const double difference = static_cast<double>(found[i]) - answer; std::isfinite(difference)) {
            sums.first += difference * difference;
            sums.second += answer * answer;
          }
        }
        return sums;
      });
}

std::optional<std::string> Expected::fault(std::span<const char> output) const {
  const Type type = buffer_.type;
  const int size = size_of(type);
  std::int64_t first = -1;
  std::int64_t wrong = 0;
  for (std::int64_t start = 0; start < buffer_.count; start += block) {
    const std::int64_t count = std::min(block, buffer_.count - start);
    const char* found = &output[start * size];
    const char* wanted = &content_[start * size];
    if (std::memcmp(found, wanted, count * size) == 0 ||
        (type == Type::f32 && all_near<float>(found, wanted, count, relative_, absolute_)) ||
        (type == Type::f64 && all_near<double>(found, wanted, count, relative_, absolute_))) {
      continue;
    }
    for (std::int64_t i = start; i < start + count; ++i) {
      if (is_wrong(i, output.data()) && wrong++ == 0) {
        first = i;
      }
    }
  }
  if (wrong == 0) {
    return std::nullopt;
  }
  const std::string_view bytes(&output[first * size], size);
  std::string poisoned(size, '\xff');
  for (int i = 0; i < size && !is_real(type); ++i) {
    poisoned[i] = static_cast<char>(content_[first * size + i] ^ 0xaa);
  }
  const long double wanted = load(type, &content_[first * size]);
  const long double room = absolute_ + relative_ * std::abs(wanted);
  const int digits = !is_real(type) ? 20 : type == Type::f64 ? 17 : 9;
  return fmt::format("{}[{}] {}; {} of {} elements {} wrong", buffer_.name, first,
                     buffer_.fill == Buffer::Fill::none && bytes == poisoned
                         ? "was never written"
                         : fmt::format("is {:.{}g}, but should be {:.{}g}{}", load(type, bytes.data()),
                                       digits, wanted, digits,
                                       room > 0 ? fmt::format(" ± {:.2g}", room) : ""),
                     wrong, buffer_.count, wrong == 1 ? "is" : "are");
}

} // namespace ridgeline::measure
