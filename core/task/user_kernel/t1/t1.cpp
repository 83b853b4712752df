#include "core/task/user_kernel/t1/t1.h"

#include "core/base/files/file.h"
#include "core/base/integer.h"
#include "core/base/text.h"
#include "core/space/constrained.h"
#include "core/task/user_kernel/headers.h"
#include "core/task/user_kernel/t1/t1_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace ridgeline {
namespace {

using Kind = Json::Kind;
constexpr std::array axes{"X", "Y", "Z"};
constexpr std::array block_names{"block_size_x", "block_size_y", "block_size_z"};

Value literal(const T1File& file, const Json& item) {
  switch (item.kind) {
  case Kind::boolean:
    return item.integer != 0;
  case Kind::integer:
    return item.integer;
  case Kind::text:
    return item.text;
  default:
    if (item.kind != Kind::real || !std::isfinite(item.real)) {
      file.fail(item, "a value must be a finite number, a bool or a text");
    }
    return item.real;
  }
}

const std::vector<Json>& parameters_of(const T1File& file) {
  const Json& space = file.member(file.whole(), "ConfigurationSpace", Kind::object);
  const Json& parameters = file.member(space, "TuningParameters", Kind::list);
  if (parameters.items.empty()) {
    file.fail(parameters, "\"TuningParameters\" is empty");
  }
  return parameters.items;
}

Space read_space(const T1File& file) {
  Scope scope;
  for (const Json& parameter : parameters_of(file)) {
    const std::string& name = file.member(parameter, "Name", Kind::text).text;
    if (name.empty() || std::ranges::count(scope.knobs, name, &Knob::name) > 0) {
      file.fail(parameter["Name"],
                fmt::format("each knob needs a name of its own, and '{}' is not one", name));
    }
    std::vector<Value> values;
    if (parameter["Values"].kind != Kind::list) {
      values = file.formula(file.member(parameter, "Values", Kind::text), {}).values();
    }
    for (const Json& item : parameter["Values"].items) {
      values.push_back(literal(file, item));
    }
    if (values.empty()) {
      file.fail(parameter["Values"], fmt::format("the knob '{}' has no values", name));
    }
    scope.knobs.push_back(tidy_knob(name, values));
  }
  std::vector<Formula> constraints;
  for (const Json& condition : file.items(file.whole()["ConfigurationSpace"], "Conditions")) {
    constraints.push_back(file.formula(file.member(condition, "Expression", Kind::text), scope));
  }
  return constrained_space(scope.knobs, constraints);
}

// A "Default" may be a list, or none of the knob's values.
Config read_usual(const T1File& file, const Space& space) {
  Config wanted;
  for (const Json& parameter : parameters_of(file)) {
    const Knob& knob = space.knobs()[wanted.size()];
    for (const Value& value : knob.values) {
      check_macro(knob.name, value, file.place(parameter["Name"]));
    }
    const Json& given =
        parameter["Default"].items.empty() ? parameter["Default"] : parameter["Default"].items[0];
    const bool named = given.is_number() || given.kind == Kind::text || given.kind == Kind::boolean;
    wanted.push_back(named ? find_value(knob, to_string(literal(file, given))).value_or(0) : 0);
  }
  return nearest_valid(space, wanted);
}

void read_source_and_flags(const T1File& file, const Json& specification, SourceKernel& kernel) {
  const std::string language = file.choice(specification, "Language", {"CUDA", "OpenCL", "C", "C++"});
  kernel.language = language == "CUDA"     ? Language::cuda
                    : language == "OpenCL" ? Language::opencl
                    : language == "C"      ? Language::c
                                           : Language::cpp;
  const Json& name = file.member(specification, "KernelFile", Kind::text);
  const std::filesystem::path path = file.beside(name.text);
  try {
    kernel.source = read_source(path);
  } catch (const InputError& error) {
    file.fail(name, error.what());
  }
  kernel.path = path.string();
  kernel.flags = {"-I" + path.parent_path().string()};
  for (const Json& option : file.items(specification, "CompilerOptions")) {
    for (const std::string& word : shell_split(option.text)) {
      // Files hold -std=c++11 whatever their language, and only C++ compilers take it.
      if (!word.starts_with("-std=c++") || language == "CUDA" || language == "C++") {
        add_flag(kernel.flags, word, [&](const std::string& folder) { return file.beside(folder); });
      }
    }
  }
}

// With a "ProblemSize" the file is Kernel Tuner's, whose kernels count on a few macros. Gives the sizes.
std::vector<std::int64_t> read_problem_size(const T1File& file, const Json& given, Overrides& overrides,
                                            SourceKernel& kernel) {
  std::vector<Datum> sizes;
  for (const Json& size : given.kind == Kind::list ? given.items : std::vector{given}) {
    sizes.push_back(file.formula(size, {}).value());
  }
  const Datum chosen = overridden(overrides, "ProblemSize", Datum::list(sizes));
  const auto* list = std::get_if<Datum::List>(&chosen.held);
  sizes = list != nullptr ? **list : std::vector{chosen};
  if (sizes.empty() || sizes.size() > axes.size()) {
    file.fail(given, "\"ProblemSize\" must be one, two or three sizes");
  }
  kernel.constants["ProblemSize"] = Datum::list(sizes);
  kernel.macros.emplace_back("kernel_tuner", "1");
  for (const char* name : block_names) {
    if (std::ranges::count(kernel.space.knobs(), name, &Knob::name) == 0) {
      const std::int64_t threads = name == block_names[0] ? 256 : 1;
      kernel.constants[name] = {threads};
      kernel.macros.emplace_back(name, std::to_string(threads));
    }
  }
  std::vector<std::int64_t> counts;
  std::ranges::transform(sizes, std::back_inserter(counts),
                         [&](const Datum& size) { return count_in(size, file.place(given), "a size"); });
  return counts;
}

// Python's int() of a formula, as both tuners take it.
std::int64_t whole_size(const Formula& formula, const Config& config, std::int64_t minimum = 1) {
  const long double size = std::trunc(number_in(formula.value(config), formula.place()));
  return count_in({static_cast<double>(size)}, formula.place(), "a size", minimum);
}

// The blocks along it are ⌈total ÷ the product of the divisors⌉.
struct Axis {
  Formula threads;
  Formula total;
  std::vector<Formula> divisors;
};

std::vector<Axis> read_axes(const T1File& file, const Json& specification, const Scope& scope,
                            const std::vector<std::int64_t>& problem, bool on_gpu) {
  const auto sized = [&](const char* member, std::size_t axis) {
    const Json& sizes = on_gpu ? file.member(specification, member, Kind::object) : specification[member];
    return sizes[axes[axis]].kind == Kind::null ? Formula("1", {}, {})
                                                : file.formula(sizes[axes[axis]], scope);
  };
  const bool in_threads =
      file.choice(specification, "GlobalSizeType", {"OpenCL", "CUDA", "Vulkan"},
                  specification["Language"].text == "OpenCL" ? "OpenCL" : "CUDA") == "OpenCL";
  std::vector<Axis> found;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::string extent = std::to_string(i < problem.size() && on_gpu ? problem[i] : 1);
    Axis& axis = found.emplace_back(
        Axis{sized("LocalSize", i), problem.empty() ? sized("GlobalSize", i) : Formula(extent, {}, {})});
    if (i < problem.size()) {
      for (const Json& divisor : file.items(specification, fmt::format("GridDiv{}", axes[i]).c_str())) {
        axis.divisors.push_back(file.formula(divisor, scope));
      }
    }
    if (axis.divisors.empty() && (in_threads || !problem.empty())) {
      axis.divisors.push_back(axis.threads);
    }
  }
  return found;
}

} // namespace

bool is_t1(const std::filesystem::path& path) {
  // A pipe could not be read again.
  if (std::error_code ignored; !is_regular_file(path, ignored)) {
    return false;
  }
  try {
    JsonReader reader(path);
    if (reader.enter('{')) {
      for (auto key = reader.next_key(); key && key != "cache" && key != "results"; key = reader.next_key()) {
        if (key == "ConfigurationSpace" || key == "KernelSpecification") {
          return true;
        }
        static_cast<void>(reader.value());
      }
    }
    return false;
  } catch (const InputError&) {
    return false;
  }
}

Space read_t1_space(const std::filesystem::path& path) {
  return read_space(T1File(path));
}

SourceKernel read_t1_kernel(const std::filesystem::path& path, Overrides overrides, const Root& root) {
  const T1File file(path, root);
  const std::string description = read_file(path);
  SourceKernel kernel{
      .space = read_space(file), .sources = {SourceFile::whole(path, description)}, .restored = root};
  kernel.usual = read_usual(file, kernel.space);
  const Json& specification = file.member(file.whole(), "KernelSpecification", Kind::object);
  const Json& name = file.member(specification, "KernelName", Kind::text);
  std::vector<std::string> types;
  std::ranges::transform(file.items(specification, "KernelTypeNames"), std::back_inserter(types),
                         &Json::text);
  kernel.call.name = name.text + (types.empty() ? "" : "<" + join(types, ", ") + ">");
  check_function(kernel.call.name, file.place(name));
  read_source_and_flags(file, specification, kernel);

  std::vector<std::int64_t> problem;
  if (const Json& given = specification["ProblemSize"]; given.kind != Kind::null) {
    problem = read_problem_size(file, given, overrides, kernel);
  }
  check_none_left(overrides, kernel, path.string());
  const Scope scope{kernel.space.knobs(), kernel.constants};
  const bool on_gpu = api_of(kernel.language).has_value();
  const Json& shared = specification["SharedMemory"];
  kernel.call.geometry = [found = read_axes(file, specification, scope, problem, on_gpu),
                          bytes =
                              shared.kind == Kind::null ? Formula("0", {}, {}) : file.formula(shared, scope),
                          local_bytes = read_t1_arguments(file, scope, kernel)](const Config& config) {
    Geometry geometry{.shared_bytes =
                          std::max(whole_size(bytes, config, 0), local_bytes ? local_bytes(config) : 0)};
    for (std::size_t i = 0; i < found.size(); ++i) {
      geometry.block[i] = whole_size(found[i].threads, config);
      geometry.grid[i] = whole_size(found[i].total, config);
      for (const Formula& divisor : found[i].divisors) {
        geometry.grid[i] = ceil_div(geometry.grid[i], whole_size(divisor, config));
      }
    }
    return geometry;
  };
  finish(kernel, file.place(name), {}, description);
  return kernel;
}

} // namespace ridgeline
