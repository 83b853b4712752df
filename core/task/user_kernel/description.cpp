#include "core/task/user_kernel/description.h"

#include "core/base/files/byte_stream.h"
#include "core/base/files/file.h"
#include "core/base/hash.h"
#include "core/base/text.h"
#include "core/task/user_kernel/headers.h"
#include "core/task/user_kernel/signature.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace ridgeline {
namespace {

constexpr std::int64_t max_source_bytes = 16 << 20;
constexpr long double max_count = 0x1p46L;

// Those that formulas have filled are no files of the user's.
void add_data_files(SourceKernel& kernel) {
  for (const Buffer& buffer : kernel.test_data.buffers) {
    for (const DataFile& data : {buffer.file, buffer.expected}) {
      if (!data.path.empty() && std::ranges::count(kernel.files, data.path, &MemoryFile::path) == 0) {
        std::error_code ignored;
        kernel.sources.push_back({data.path, read_part(data.path, 0, data.offset),
                                  static_cast<std::int64_t>(std::filesystem::file_size(data.path, ignored))});
      }
    }
  }
}

} // namespace

std::filesystem::path locate(const Root& root, const std::filesystem::path& folder,
                             const std::filesystem::path& name) {
  return name.is_absolute() && root ? root->path() / name.relative_path() : folder / name;
}

std::string read_source(const std::filesystem::path& path) {
  std::string text;
  ByteStream bytes(path, max_source_bytes);
  for (int last = 0, next = 0; (next = bytes.peek()) != ByteStream::end; last = next, bytes.advance()) {
    if (next == 0) {
      throw InputError(path.string() + " is not text that a compiler reads; save it as UTF-8");
    }
    if (next != '\n' || last != '\r') {
      text += next == '\r' ? '\n' : static_cast<char>(next);
    }
  }
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

void check_name(const std::string& name, const Place& place) {
  if (name.empty() || !starts_name(name[0]) || !std::ranges::all_of(name, is_in_name)) {
    throw InputError(place, fmt::format("'{}' is not a name that C takes; use letters, digits and _", name));
  }
}

void check_macro(const std::string& name, const Value& value, const Place& place) {
  check_name(name, place);
  const std::string text = to_string(value);
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '\\' && c != '"' && c != '#'; };
  if (!std::ranges::all_of(text, is_plain) || text.find("/*") != std::string::npos ||
      text.find("//") != std::string::npos) {
    throw InputError(place, fmt::format("a value of {} cannot be a macro: it must be one line of ASCII, with "
                                        "no comment, #, \\ or double quote",
                                        name));
  }
}

void check_function(const std::string& name, const Place& place) {
  const std::size_t bracket = std::min(name.find('<'), name.size());
  const auto holds_only = [](std::string_view text, std::string_view signs) {
    return std::ranges::all_of(text,
                               [&](char c) { return is_in_name(c) || signs.find(c) != std::string::npos; });
  };
  if (name.empty() || !starts_name(name[0]) || !holds_only(trim(name.substr(0, bracket)), ":") ||
      !holds_only(name.substr(bracket), "<>,:+-*/%()=!. ") || (bracket < name.size() && name.back() != '>')) {
    throw InputError(place, name.empty() ? "the kernel's name is missing"
                                         : "expected a function's name, such as scale or scale<TILE, 4>");
  }
}

Knob tidy_knob(std::string name, const std::vector<Value>& values) {
  Knob knob{.name = std::move(name)};
  std::set<Value> seen;
  for (const Value& value : values) {
    // 2 and 2.0 are one value.
    const std::optional<double> number = number_of(value);
    if (seen.insert(number && std::abs(*number) < 0x1p53 ? Value(*number) : value).second) {
      knob.values.push_back(value);
    }
  }
  if (std::ranges::all_of(knob.values, [](const Value& value) { return number_of(value).has_value(); })) {
    std::ranges::stable_sort(knob.values, {}, number_of);
  }
  return knob;
}

Config nearest_valid(const Space& space, const Config& wanted) {
  if (const std::optional<Config> repaired = space.repair(wanted)) {
    return *repaired;
  }
  // The space is inhabited, so draws or a walk find a config.
  Random random(1);
  const std::optional<Config> drawn = space.sample(random);
  return drawn ? *drawn : space.next(std::nullopt).value();
}

long double number_in(const Datum& datum, const Place& place) {
  return std::visit(
      [&]<typename Held>(const Held& held) -> long double {
        if constexpr (std::is_arithmetic_v<Held>) {
          return held;
        } else {
          throw InputError(place, "this must be a number, not a text or a list");
        }
      },
      datum.held);
}

std::int64_t count_in(const Datum& datum, const Place& place, std::string_view what, std::int64_t minimum) {
  const long double number = number_in(datum, place);
  if (number != std::floor(number)) {
    throw InputError(place, fmt::format("{} must be whole, not {:g}; round it with ceil() or divide with //",
                                        what, static_cast<double>(number)));
  }
  if (number < minimum || number > max_count) {
    throw InputError(place, fmt::format("{} must be from {} to 2^46, not {:g}", what, minimum,
                                        static_cast<double>(number)));
  }
  return static_cast<std::int64_t>(number);
}

long double element_in(const Datum& datum, const Place& place, Type type) {
  const long double number = number_in(datum, place);
  if (!holds(type, number)) {
    throw InputError(place, fmt::format("{} cannot hold {}", to_string(type), static_cast<double>(number)));
  }
  return number;
}

Datum overridden(Overrides& overrides, const std::string& name, const Datum& usual) {
  const auto entry = overrides.extract(name);
  if (!entry) {
    return usual;
  }
  if (std::holds_alternative<std::string>(usual.held)) {
    return {entry.mapped()};
  }
  const std::string word = name + "=" + entry.mapped();
  return Formula(entry.mapped(), {"'" + word + "'", word, name.size() + 2}, {}).value();
}

void check_none_left(const Overrides& overrides, const SourceKernel& kernel, const std::string& file) {
  if (overrides.empty()) {
    return;
  }
  const auto& [name, value] = *overrides.begin();
  if (std::ranges::count(kernel.space.knobs(), name, &Knob::name) > 0) {
    throw InputError(fmt::format("{0}: {1} is a knob; to pin it, give --only {1}={2}", file, name, value));
  }
  std::vector<std::string> known;
  for (const auto& constant : kernel.constants) {
    known.push_back(constant.first);
  }
  throw InputError(file + ": " + unknown_name("constant", name, known));
}

void finish(SourceKernel& kernel, const Place& call, const Place& reference, std::string_view description) {
  kernel.call.line = check_signature(kernel, kernel.call, call).value_or(kernel.call.line);
  kernel.call.geometry(kernel.usual);
  if (kernel.reference) {
    kernel.reference->line =
        check_signature(kernel, *kernel.reference, reference).value_or(kernel.reference->line);
    kernel.reference->geometry(kernel.usual);
  }
  for (const Parameter& parameter : kernel.parameters) {
    if (parameter.value) {
      parameter.value(kernel.usual);
    }
  }
  if (std::ranges::count(kernel.test_data.buffers, Buffer::Role::output, &Buffer::role) == 0) {
    throw InputError(call, "the kernel has no output, so its answer cannot be checked; describe one");
  }
  IncludedHeaders headers = included_headers(kernel.source, kernel.flags);
  kernel.fingerprint = fingerprint_of(kernel.source + std::string(description) + headers.content);
  kernel.sources.push_back(SourceFile::whole(kernel.path, kernel.source));
  std::ranges::move(headers.files, std::back_inserter(kernel.sources));
  add_data_files(kernel);
}

std::string fingerprint_of(std::string_view text) {
  return fmt::format("{:016x}", fnv1a<std::uint64_t>(text));
}

} // namespace ridgeline
