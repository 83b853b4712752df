#include "widgets/state/filter.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "widgets/state/gauge.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace ridgeline::widgets {
namespace {

struct Comparison {
  std::string name;
  std::string sign; // Empty for a bare word.
  std::string value;
};

// Of the first of `stops` that is outside double quotes, or else the length of the text.
std::size_t find_unquoted(std::string_view text, std::string_view stops) {
  bool quoted = false;
  const auto found = std::ranges::find_if(text, [&](char c) {
    quoted ^= c == '"';
    return !quoted && stops.find(c) != std::string_view::npos;
  });
  return static_cast<std::size_t>(found - text.begin());
}

// Inside the quotes, a quote is written twice.
std::string unquote(std::string_view text) {
  if (text.size() < 2 || text.front() != '"' || text.back() != '"') {
    return std::string(text);
  }
  std::string bare;
  for (std::size_t i = 1; i + 1 < text.size(); i += text[i] == '"' ? 2 : 1) {
    bare += text[i];
  }
  return bare;
}

bool lists(std::string_view list, const std::string& value) {
  for (std::size_t end = 0; !list.empty(); list.remove_prefix(std::min(end + 1, list.size()))) {
    end = find_unquoted(list, ",");
    if (unquote(list.substr(0, end)) == value) {
      return true;
    }
  }
  return false;
}

// Spaces may stand around a sign.
std::vector<Comparison> read_comparisons(std::string_view text) {
  const auto take = [&text](std::size_t length) {
    const std::string part(text.substr(0, length));
    text = trim(text.substr(part.size()));
    return part;
  };
  std::vector<Comparison> comparisons;
  for (text = trim(text); !text.empty();) {
    Comparison next;
    next.name = unquote(take(find_unquoted(text, " \t\n\v\f\r<>=!")));
    next.sign = take(text.find_first_not_of("<>=!"));
    if (!next.sign.empty()) {
      next.value = take(find_unquoted(text, " \t"));
      const std::vector<std::string> signs{"=", "!=", "<", "<=", ">", ">="};
      if (std::ranges::count(signs, next.sign) == 0) {
        throw InputError("compare with one of " + join(signs, " "));
      }
      if (next.name.empty() || next.value.empty()) {
        throw InputError("'" + next.sign + "' needs a name before it and a value after it");
      }
    }
    comparisons.push_back(next);
  }
  return comparisons;
}

// Gives the number, and leaves what follows it in `text`.
double take_number(std::string_view& text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || !std::isfinite(number)) {
    throw InputError("'" + std::string(text) + "' is not a number");
  }
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return number;
}

double read_number(std::string_view text) {
  const std::string whole(text);
  const double number = take_number(text);
  if (!text.empty()) {
    throw InputError("'" + whole + "' is not a number");
  }
  return number;
}

double read_time_s(std::string_view text) {
  const double number = take_number(text);
  const std::map<std::string_view, double> units{
      {"s", 1}, {"ms", 1e-3}, {"us", 1e-6}, {"µs", 1e-6}, {"ns", 1e-9}};
  if (!units.contains(text)) {
    throw InputError("a time needs a unit: s, ms, us or ns");
  }
  return number * units.at(text);
}

void bound_time(Filter& filter, const Comparison& word, const store::Study& study) {
  if (word.sign[0] != '<' && word.sign[0] != '>') {
    throw InputError("compare " + word.name + " with < or >");
  }
  const Gauge gauge = Gauge::of(study);
  const bool is_time = word.name == "time";
  const double time_s =
      is_time ? read_time_s(word.value) : gauge.figure(std::max(read_number(word.value), 1e-200));
  const bool strict = word.sign.size() == 1;
  if ((word.sign[0] == '<') == (is_time || gauge.work == 0)) {
    filter.max_time_s = std::min(filter.max_time_s, strict ? std::nextafter(time_s, 0.0) : time_s);
  } else {
    filter.min_time_s = std::max(filter.min_time_s, strict ? std::nextafter(time_s, 1e300) : time_s);
  }
}

std::vector<std::string> status_words() {
  std::vector<std::string> words{"failed"};
  for (const Status status : all_statuses) {
    words.emplace_back(to_string(status));
  }
  return words;
}

void limit_status(Filter& filter, const Comparison& word) {
  if (word.sign != "=" && word.sign != "!=") {
    throw InputError("compare status with = or !=");
  }
  decltype(filter.hidden_statuses) named;
  for (const std::string& name : split(word.value, ',')) {
    if (const auto status = parse_status(name)) {
      named.set(static_cast<std::size_t>(*status));
    } else if (name == "failed") {
      named |= ~decltype(named)().set(static_cast<std::size_t>(Status::ok));
    } else {
      throw InputError(unknown_name("status", name, status_words()));
    }
  }
  filter.hidden_statuses |= word.sign == "=" ? ~named : named;
}

bool value_meets(const Value& value, const Comparison& word) {
  if (word.sign == "=" || word.sign == "!=") {
    return lists(word.value, to_string(value)) == (word.sign == "=");
  }
  if (std::holds_alternative<std::string>(value) || std::holds_alternative<bool>(value)) {
    throw InputError("'" + word.name + "' is not a number; compare it with = or !=");
  }
  const double own = read_number(to_string(value));
  const double bound = read_number(word.value);
  return own == bound ? word.sign.size() == 2 : (own < bound) == (word.sign[0] == '<');
}

bool result_passes(const Filter& filter, Status status, double time_s) {
  return !filter.hidden_statuses[static_cast<std::size_t>(status)] &&
         (status == Status::ok ? time_s >= filter.min_time_s && time_s <= filter.max_time_s
                               : !filter.bounds_time());
}

} // namespace

void Filter::hide_values(std::size_t knob, std::vector<bool> hidden) {
  hidden_values.resize(std::max(hidden_values.size(), knob + 1));
  hidden_values[knob] = std::ranges::count(hidden, true) > 0 ? std::move(hidden) : std::vector<bool>();
  while (!hidden_values.empty() && hidden_values.back().empty()) {
    hidden_values.pop_back();
  }
}

bool Filter::bounds_time() const {
  return min_time_s > 0 || std::isfinite(max_time_s);
}

bool Filter::passes(const Trial& trial) const {
  for (std::size_t knob = 0; knob < hidden_values.size(); ++knob) {
    if (hides(knob, trial.config[knob])) {
      return false;
    }
  }
  return result_passes(*this, trial.status, trial.cost());
}

analysis::Mask Filter::mask(const analysis::Columns& columns) const {
  analysis::Mask kept(columns.size());
  std::ranges::transform(
      columns.statuses, columns.time_s, kept.begin(),
      [this](Status status, double time_s) { return result_passes(*this, status, time_s); });
  for (std::size_t knob = 0; knob < hidden_values.size(); ++knob) {
    if (limits(knob)) {
      const std::vector<std::uint8_t> hidden(hidden_values[knob].begin(), hidden_values[knob].end());
      std::ranges::transform(
          kept, columns.positions[knob], kept.begin(),
          [&hidden](std::uint8_t so_far, std::uint32_t position) { return so_far & ~hidden[position]; });
    }
  }
  return kept;
}

Filter parse_filter(std::string_view text, const store::Study& study) {
  std::vector<std::string> names;
  for (const Knob& knob : study.knobs) {
    names.push_back(knob.name);
  }
  names.emplace_back("status");
  const Gauge gauge = Gauge::of(study);
  if (gauge.timed) {
    names.emplace_back("time");
  }
  if (!gauge.is_time()) {
    names.push_back(gauge.word);
  }

  Filter filter;
  for (const Comparison& word : read_comparisons(text)) {
    const auto position = static_cast<std::size_t>(std::ranges::find(names, word.name) - names.begin());
    if (word.sign.empty() && position < names.size()) {
      throw InputError("compare '" + word.name + "' with a value, using = != < or >");
    }
    if (word.sign.empty()) {
      limit_status(filter, {.sign = "=", .value = word.name});
    } else if (position < study.knobs.size()) {
      const std::vector<Value>& values = study.knobs[position].values;
      std::vector<bool> hidden(values.size());
      for (std::size_t i = 0; i < values.size(); ++i) {
        hidden[i] = !value_meets(values[i], word) || filter.hides(position, i);
      }
      filter.hide_values(position, std::move(hidden));
    } else if (position == names.size()) {
      throw InputError(unknown_name("column", word.name, names));
    } else if (word.name == "status") {
      limit_status(filter, word);
    } else {
      bound_time(filter, word, study);
    }
  }
  return filter;
}

} // namespace ridgeline::widgets
