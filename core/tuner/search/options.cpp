#include "core/tuner/search/options.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::search {
namespace {

using Kind = OptionSpec::Kind;

constexpr std::size_t max_sizes = 4;

bool fits(const OptionSpec& spec, const std::string& text) {
  const auto in_range = [&](std::optional<double> number) {
    return number && spec.minimum <= *number && *number <= spec.maximum;
  };
  const auto is_count = [&](const std::string& part) { return in_range(parse_integer(trim(part))); };
  switch (spec.kind) {
  case Kind::integer:
    return is_count(text);
  case Kind::real:
    return in_range(parse_real(text));
  case Kind::choice:
    return std::ranges::count(spec.choices, text) > 0;
  default:
    const std::vector<std::string> parts = split(text, ',');
    return parts.size() <= max_sizes && std::ranges::all_of(parts, is_count);
  }
}

} // namespace

std::string OptionSpec::allowed() const {
  if (kind == Kind::choice) {
    return "one of " + join(choices, ", ");
  }
  if (kind == Kind::real) {
    return fmt::format("a number from {} to {}", minimum, maximum);
  }
  return fmt::format(
      "{} from {} to {}", kind == Kind::integer ? "a whole number" : "up to four whole numbers",
      format_count(static_cast<std::int64_t>(minimum)), format_count(static_cast<std::int64_t>(maximum)));
}

OptionValues parse_options(const std::vector<std::string>& words) {
  OptionValues values;
  for (const std::string& word : words) {
    const std::size_t equals = word.find('=');
    if (equals == std::string::npos) {
      throw InputError(fmt::format("the option '{}' is not of the form name=value", word));
    }
    values[std::string(trim(word.substr(0, equals)))] = trim(word.substr(equals + 1));
  }
  return values;
}

Options::Options(const std::string& strategy, const std::vector<OptionSpec>& specs,
                 const OptionValues& given) {
  std::vector<std::string> known;
  for (const OptionSpec& spec : specs) {
    known.push_back(spec.name);
    values_[spec.name] = spec.fallback;
  }
  for (const auto& [name, text] : given) {
    const auto spec = std::ranges::find(specs, name, &OptionSpec::name);
    if (spec == specs.end()) {
      throw InputError(fmt::format("strategy {}: {}{}", strategy, unknown_name("option", name, known),
                                   known.empty() ? "; it has none" : ""));
    }
    if (!fits(*spec, text)) {
      throw InputError(
          fmt::format("strategy {}: {} must be {}, not '{}'", strategy, name, spec->allowed(), text));
    }
    values_[name] = text;
  }
}

std::size_t Options::count(const std::string& name) const {
  return parse_integer(trim(text(name))).value();
}

double Options::real(const std::string& name) const {
  return parse_real(text(name)).value();
}

std::vector<int> Options::sizes(const std::string& name) const {
  std::vector<int> sizes;
  for (const std::string& part : split(text(name), ',')) {
    sizes.push_back(static_cast<int>(parse_integer(trim(part)).value()));
  }
  return sizes;
}

} // namespace ridgeline::search
