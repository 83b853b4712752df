#include "app/cli/arguments.h"

#include "app/cli/options.h"
#include "app/cli/tune/recorded_space.h"
#include "core/base/error.h"
#include "core/base/files/outputs.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/library/store/library.h"
#include "core/network/importers/models.h"
#include "core/task/operators/einsum.h"
#include "core/task/user_kernel/kernel_file.h"
#include "core/tuner/study/recorded.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <set>

namespace ridgeline::cli {
namespace {

template <typename Number>
std::optional<Number> parse_number(const std::string& text) {
  Number value{};
  const char* last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, value);
  return error == std::errc() && end == last ? std::optional(value) : std::nullopt;
}

} // namespace

std::vector<std::string> Arguments::all(const std::string& name) const {
  return has(name) ? uses.at(name) : std::vector<std::string>();
}

std::optional<std::string> Arguments::text(const std::string& name) const {
  return has(name) ? std::optional(options.at(name)) : std::nullopt;
}

std::optional<std::int64_t> Arguments::integer(const std::string& name, std::int64_t minimum,
                                               std::int64_t maximum) const {
  if (!has(name)) {
    return std::nullopt;
  }
  const auto value = parse_integer(options.at(name));
  if (!value || *value < minimum || *value > maximum) {
    throw InputError(fmt::format("{} must be a whole number from {} to {}, not '{}'", name, minimum,
                                 format_count(maximum), options.at(name)));
  }
  return value;
}

int Arguments::count(const std::string& name, int maximum) const {
  return static_cast<int>(integer(name, 1, maximum).value_or(0));
}

std::optional<std::uint64_t> Arguments::seed() const {
  if (!has("--seed")) {
    return std::nullopt;
  }
  const auto value = parse_number<std::uint64_t>(options.at("--seed"));
  if (!value) {
    throw InputError(
        fmt::format("--seed must be a whole number from 0 to 2^64 - 1, not '{}'", options.at("--seed")));
  }
  return value;
}

std::optional<double> Arguments::duration(const std::string& name, bool zero_allowed) const {
  if (!has(name)) {
    return std::nullopt;
  }
  constexpr std::int64_t maximum = 1'000'000'000;
  const auto value = parse_number<double>(options.at(name));
  if (!value || !(*value <= maximum && (*value > 0 || (zero_allowed && *value == 0)))) {
    throw InputError(fmt::format("{} must be a number {} 0 and up to {}, with no unit, not '{}'", name,
                                 zero_allowed ? "from" : "above", format_count(maximum), options.at(name)));
  }
  return value;
}

std::optional<std::string> Arguments::accuracy() const {
  const std::optional<std::string> name = text("--accuracy");
  if (name && name != "default" && name != "fast") {
    throw InputError(fmt::format("--accuracy must be default or fast, not '{}'", *name));
  }
  return name;
}

std::optional<std::string> Arguments::file() const {
  return words.size() == 1 && !has_formula() && names_file(words.front()) ? std::optional(words.front())
                                                                          : std::nullopt;
}

study::StudyPlan Arguments::plan() const {
  if (words.empty() && !has_formula()) {
    throw InputError("name a task, such as: matmul m=512 n=512 k=512; `ridgeline ops` lists the operators");
  }
  if (has("--expr") && has("--einsum")) {
    throw InputError("--expr and --einsum each describe a whole task; give only one");
  }
  if (file() && importers::is_network_file(words.front())) {
    throw InputError(
        fmt::format("{} is a whole network, and this takes one task; to list its tasks: ridgeline tasks {}",
                    words.front(), shell_quote(words.front())));
  }
  study::StudyPlan plan =
      file() && !is_kernel_file(words.front())
          ? study::replay_plan(read_recorded_space(words.front()))
          : study::StudyPlan{.task = has("--einsum") ? parse_einsum_task(words, options.at("--einsum"))
                                                     : parse_task(words, text("--expr"))};
  plan.device = text("--device").value_or(measure::default_device(plan.task));
  plan.threads = count("--threads", max_threads);
  if (has("--target")) {
    const std::string name = measure::architecture_name(options.at("--target"));
    if (!has("--device")) {
      plan.device = name;
    } else if (const std::string isa = study::device_of(plan).target.isa;
               isa != measure::find_device(name, 0).target.isa) {
      throw InputError(fmt::format("--target is {}, but {} has {}; a device needs no --target",
                                   options.at("--target"), plan.device, isa));
    }
  }
  return plan;
}

std::int64_t Arguments::study_id() const {
  if (words.size() != 1) {
    throw InputError("name one study by its number; `ridgeline studies` lists them");
  }
  const auto id = parse_integer(words.front());
  if (!id) {
    throw InputError(
        fmt::format("'{}' is not a study's number; `ridgeline studies` lists them", words.front()));
  }
  return *id;
}

std::vector<std::int64_t> Arguments::study_ids(std::size_t first) const {
  constexpr std::int64_t longest_range = 1'000'000;
  std::vector<std::int64_t> ids;
  std::set<std::int64_t> seen;
  for (std::size_t i = first; i < words.size(); ++i) {
    const std::vector<std::string> ends = split(words[i], '-');
    const bool is_range = ends.size() == 2 && parse_integer(ends[0]) && parse_integer(ends[1]);
    const std::int64_t low = Arguments{.words = {is_range ? ends[0] : words[i]}}.study_id();
    const std::int64_t span = is_range ? *parse_integer(ends[1]) - low : 0;
    if (span < 0 || span > longest_range) {
      throw InputError(fmt::format("'{}' is not a range of studies, such as 3-8", words[i]));
    }
    for (std::int64_t step = 0; step <= span; ++step) {
      if (seen.insert(low + step).second) {
        ids.push_back(low + step);
      }
    }
  }
  if (ids.empty()) {
    throw InputError("name at least one study by its number; `ridgeline studies` lists them");
  }
  return ids;
}

std::string Arguments::follow_up(const std::string& command) const {
  return "ridgeline " + command + (has("--db") ? " --db " + shell_quote(options.at("--db")) : "");
}

Overwrite Arguments::overwrite() const {
  return {.force = has("--force")};
}

store::Library Arguments::open_library() const {
  return store::Library(has("--db") ? std::filesystem::path(options.at("--db"))
                                    : store::default_library_path());
}

} // namespace ridgeline::cli
