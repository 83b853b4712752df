#include "core/task/user_kernel/fill.h"

#include "core/base/files/file.h"
#include "core/base/units.h"
#include "core/task/npy.h"
#include "core/task/user_kernel/description.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline {
namespace {

// Each takes a fraction of a microsecond to work out, whenever the description is read.
constexpr std::int64_t max_computed = 1 << 24;
constexpr std::int64_t run_length = 1 << 14;

// The index is a knob, whose values are one run of the elements.
Formula over_run(const SourceKernel& kernel, std::string_view text, const Place& place, std::int64_t first,
                 std::int64_t end) {
  Scope scope{{{.name = "i"}}, kernel.constants};
  for (std::int64_t i = first; i < end; ++i) {
    scope.knobs[0].values.emplace_back(i);
  }
  return {text, place, scope};
}

std::string computed(const SourceKernel& kernel, const Buffer& buffer, std::string_view text,
                     const Place& place) {
  if (buffer.count > max_computed) {
    throw InputError(place, fmt::format("a formula can give up to {} elements; for more, use a file",
                                        format_count(max_computed)));
  }
  std::string bytes;
  const auto add = [&](const Datum& datum) {
    bytes += bytes_of(buffer.type, element_in(datum, place, buffer.type));
  };
  const Datum whole = over_run(kernel, text, place, 0, 1).value({0});
  if (const auto* list = std::get_if<Datum::List>(&whole.held)) {
    if (std::ssize(**list) != buffer.count) {
      throw InputError(place, fmt::format("{} has {} elements, but this list has {}", buffer.name,
                                          buffer.count, (*list)->size()));
    }
    std::ranges::for_each(**list, add);
    return bytes;
  }
  for (std::int64_t first = 0; first < buffer.count; first += run_length) {
    const std::int64_t end = std::min(first + run_length, buffer.count);
    const Formula formula = over_run(kernel, text, place, first, end);
    for (Config index{0}; first + index[0] < end; ++index[0]) {
      add(formula.value(index));
    }
  }
  return bytes;
}

} // namespace

void fill_at_random(Buffer& buffer, const std::optional<std::pair<long double, long double>>& range,
                    const Place& place) {
  const bool real = is_real(buffer.type);
  buffer.fill = Buffer::Fill::random;
  // Whole numbers larger than bytes are often indices or counts.
  buffer.is_range_open = !range && (real || buffer.type == Type::i8 || buffer.type == Type::u8);
  buffer.low = range ? range->first : real ? -1 : 0;
  buffer.high = range ? range->second : real ? 1 : 100;
  if (!(buffer.low < buffer.high) || !holds(buffer.type, buffer.low) ||
      !holds(buffer.type, real ? buffer.high : buffer.high - 1)) {
    throw InputError(place, fmt::format("random values of {} need a range that rises, and that {} holds",
                                        buffer.name, to_string(buffer.type)));
  }
}

void fill_by_formula(SourceKernel& kernel, Buffer& buffer, std::string_view formula, const Place& place) {
  const Formula first = over_run(kernel, formula, place, 0, 1);
  if (const Datum value = first.value({0});
      !first.last_knob() && !std::holds_alternative<Datum::List>(value.held)) {
    buffer.fill = Buffer::Fill::value;
    buffer.low = element_in(value, place, buffer.type);
    return;
  }
  buffer.fill = Buffer::Fill::file;
  buffer.file = file_by_formula(kernel, buffer, formula, place);
}

DataFile file_by_formula(SourceKernel& kernel, const Buffer& buffer, std::string_view formula,
                         const Place& place) {
  kernel.files.push_back(std::make_shared<const MemoryFile>(computed(kernel, buffer, formula, place)));
  return {.path = kernel.files.back()->path()};
}

DataFile open_data(Buffer& buffer, const std::filesystem::path& path, const Place& place, bool raw) {
  NpyFile file;
  if (raw && path.extension() != ".npy") {
    std::error_code error;
    const auto bytes = static_cast<std::int64_t>(file_size(path, error));
    if (error) {
      throw InputError(place, fmt::format("{} cannot be read: {}", path.string(), error.message()));
    }
    file = {buffer.type, bytes / size_of(buffer.type), {absolute(path).string()}};
  } else {
    try {
      file = read_npy(path);
    } catch (const InputError& error) {
      throw InputError(place, error.what());
    }
  }
  buffer.count = buffer.count == 0 ? file.count : buffer.count;
  // NumPy has no bf16, so its bits come as u16.
  const Type stored = buffer.type == Type::bf16 && !raw ? Type::u16 : buffer.type;
  if (file.type != stored || file.count != buffer.count || file.count == 0) {
    throw InputError(place, fmt::format("{} holds {} elements of {}, but {} needs {} of {}", path.string(),
                                        file.count, to_string(file.type), buffer.name,
                                        std::max<std::int64_t>(buffer.count, 1), to_string(stored)));
  }
  return file.data;
}

} // namespace ridgeline
