#include "core/task/user_kernel/comment_reader.h"

#include "core/base/text.h"
#include "core/space/constrained.h"
#include "core/task/user_kernel/comment_arguments.h"
#include "core/task/user_kernel/headers.h"
#include "core/task/user_kernel/signature.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace ridgeline {
namespace {

// The formulas of one call's launch.
struct Sizes {
  std::optional<Formula> grid;
  std::optional<Formula> block;
  std::optional<Formula> shared;
};

Extent extent_of(const std::optional<Formula>& formula, const Config& config) {
  Extent extent{1, 1, 1};
  if (formula) {
    const Datum all = formula->value(config);
    const auto* list = std::get_if<Datum::List>(&all.held);
    const std::vector<Datum> sizes = list != nullptr ? **list : std::vector{all};
    if (sizes.empty() || sizes.size() > extent.size()) {
      throw InputError(formula->place(), "give one, two or three sizes");
    }
    std::ranges::transform(sizes, extent.begin(),
                           [&](const Datum& size) { return count_in(size, formula->place(), "a size"); });
  }
  return extent;
}

std::function<Geometry(const Config&)> geometry_of(const Sizes& sizes) {
  return [sizes](const Config& config) {
    const auto& shared = sizes.shared;
    return Geometry{extent_of(sizes.grid, config), extent_of(sizes.block, config),
                    shared ? count_in(shared->value(config), shared->place(), "the number of bytes", 0) : 0};
  };
}

Language language_of(const std::filesystem::path& path, std::string_view source) {
  const std::vector<std::string_view> tokens = tokens_of(source);
  const auto has = [&](std::string_view word) { return std::ranges::count(tokens, word) > 0; };
  if (path.extension() == ".cl" || path.extension() == ".cu") {
    return path.extension() == ".cl" ? Language::opencl : Language::cuda;
  }
  return has("__global__")                         ? Language::cuda
         : has("__kernel") || has("get_global_id") ? Language::opencl
         : path.extension() == ".c"                ? Language::c
                                                   : Language::cpp;
}

class Reader {
public:
  Reader(const std::filesystem::path& path, Overrides overrides, const Root& root)
      : kernel_{.path = path.string(), .source = read_source(path), .restored = root},
        overrides_(std::move(overrides)) {
    kernel_.language = language_of(path, kernel_.source);
    kernel_.flags = {"-I" + path.parent_path().string()};
  }

  SourceKernel read() {
    const std::vector<CommentLine> lines = comment_lines(kernel_.path, kernel_.source, word_names());
    if (lines.empty()) {
      throw InputError(kernel_.path + ", line 1: the kernel has no description. Add comment lines, from "
                                      "'// ridgeline: kernel NAME' on; docs/own-kernels.md lists them");
    }
    read_lines(lines, true);
    kernel_.constants = scope_.constants;
    read_lines(lines, false);
    if (kernel_.call.name.empty()) {
      lines.front().fail("the kernel's name is missing; add the line 'kernel NAME'");
    }
    make_space();
    check_none_left(overrides_, kernel_, kernel_.path);
    make_calls();
    finish(kernel_, call_place_, reference_place_, "");
    return std::move(kernel_);
  }

private:
  struct Word {
    std::string name;
    std::function<void(CommentLine&)> read;
    bool repeats = false;
    bool early = false; // Read first, so that any other line may use what it declares.
  };

  std::vector<Word> words() {
    using Role = Buffer::Role;
    return {
        {"language", [&](auto& line) { read_language(line); }, false, true},
        {"let", [&](auto& line) { read_constant(line, false); }, true, true},
        {"define", [&](auto& line) { read_constant(line, true); }, true, true},
        {"knob", [&](auto& line) { read_knob(line); }, true, true},
        {"kernel", [&](auto& line) { kernel_.call = read_call(line, call_place_); }},
        {"reference", [&](auto& line) { read_reference(line); }, true},
        {"require", [&](auto& line) { constraints_.push_back(line.formula(scope_)); }, true},
        {"input", [&](auto& line) { read_buffer(kernel_, scope_, line, Role::input); }, true},
        {"output", [&](auto& line) { read_buffer(kernel_, scope_, line, Role::output); }, true},
        {"constant", [&](auto& line) { read_buffer(kernel_, scope_, line, Role::constant); }, true},
        {"scalar", [&](auto& line) { read_scalar(kernel_, scope_, line); }, true},
        {"local", [&](auto& line) { read_local(kernel_, line); }, true},
        {"grid", [&](auto& line) { sizes_.grid = line.formula(scope_); }},
        {"block", [&](auto& line) { sizes_.block = line.formula(scope_); }},
        {"shared", [&](auto& line) { sizes_.shared = line.formula(scope_); }},
        {"include", [&](auto& line) { read_flags(line, true); }, true},
        {"flags", [&](auto& line) { read_flags(line, false); }, true},
        {"tolerance", [&](auto& line) { read_tolerance(line); }},
        {"flops", [&](auto& line) { kernel_.flops = amount(line.formula(scope_), {}); }},
        {"bytes", [&](auto& line) { kernel_.bytes = std::bind_front(amount, line.formula(scope_)); }},
        {"metric", [&](auto& line) { read_metric(line); }, true},
    };
  }

  std::vector<std::string> word_names() {
    std::vector<std::string> names;
    std::ranges::transform(words(), std::back_inserter(names), &Word::name);
    return names;
  }

  void read_lines(const std::vector<CommentLine>& lines, bool early) {
    const std::vector<Word> table = words();
    std::set<std::string> seen;
    for (CommentLine line : lines) {
      const Place place = line.place();
      const std::string name = line.name("a word such as kernel, knob or input");
      const auto word = std::ranges::find(table, name, &Word::name);
      if (word == table.end()) {
        throw InputError(place, unknown_name("word", name, word_names()));
      }
      if (!seen.insert(name).second && !word->repeats) {
        throw InputError(place, fmt::format("there is a '{}' line already", name));
      }
      if (word->early == early) {
        word->read(line);
      }
    }
  }

  static double amount(const Formula& formula, const Config& config) {
    const long double number = number_in(formula.value(config), formula.place());
    if (number <= 0) {
      throw InputError(formula.place(), "this must be above 0");
    }
    return static_cast<double>(number);
  }

  void read_language(const CommentLine& line) {
    std::vector<std::string> known;
    for (const Language language : {Language::c, Language::cpp, Language::cuda, Language::opencl}) {
      if (line.rest() == known.emplace_back(to_string(language))) {
        kernel_.language = language;
        return;
      }
    }
    line.fail(unknown_name("language", line.rest(), known));
  }

  // NAME =
  std::string read_new_name(CommentLine& line) {
    const Place place = line.place();
    std::string name = line.name("a name");
    if (scope_.constants.contains(name) || std::ranges::count(scope_.knobs, name, &Knob::name) > 0 ||
        std::ranges::count(kernel_.metrics, name, &Metric::name) > 0) {
      throw InputError(place, fmt::format("the name {} is taken already", name));
    }
    line.need("=");
    return name;
  }

  void read_constant(CommentLine& line, bool is_macro) {
    const std::string name = read_new_name(line);
    const Datum value = overridden(overrides_, name, line.formula(scope_).value());
    scope_.constants[name] = value;
    if (is_macro) {
      const std::vector<Value> values = Formula(name, line.place(), scope_).values();
      if (std::holds_alternative<Datum::List>(value.held)) {
        line.fail("a macro needs a single value, not a list");
      }
      check_macro(name, values[0], line.place());
      kernel_.macros.emplace_back(name, source_text(values[0]));
    }
  }

  void read_knob(CommentLine& line) {
    const std::string name = read_new_name(line);
    const Formula formula = line.until("default").formula(scope_);
    const std::vector<Value> values = formula.values();
    if (values.empty()) {
      throw InputError(formula.place(), fmt::format("the knob {} has no values", name));
    }
    for (const Value& value : values) {
      check_macro(name, value, formula.place());
    }
    const bool chosen = line.take("default");
    const std::vector<Value> usual = chosen ? line.formula(scope_).values() : std::vector{values[0]};
    const Knob& knob = scope_.knobs.emplace_back(tidy_knob(name, values));
    const auto position = usual.size() == 1 ? find_value(knob, to_string(usual[0])) : std::nullopt;
    if (!position) {
      line.fail(fmt::format("the default must be one of {}", join(value_names(knob), ", ")));
    }
    kernel_.usual.push_back(*position);
    all_chosen_ = all_chosen_ && (chosen || knob.values.size() == 1);
  }

  static Call read_call(const CommentLine& line, Place& place) {
    place = line.place();
    check_function(std::string(line.rest()), place);
    return {.name = std::string(line.rest()), .line = line.number()};
  }

  void read_reference(CommentLine& line) {
    if (line.take("grid")) {
      reference_sizes_.grid = line.formula(scope_);
    } else if (line.take("block")) {
      reference_sizes_.block = line.formula(scope_);
    } else if (line.take("shared")) {
      reference_sizes_.shared = line.formula(scope_);
    } else if (kernel_.reference) {
      line.fail("there is a reference kernel already");
    } else {
      kernel_.reference = read_call(line, reference_place_);
    }
  }

  void read_flags(const CommentLine& line, bool are_folders) {
    try {
      const std::filesystem::path home = std::filesystem::path(kernel_.path).parent_path();
      for (const std::string& word : shell_split(line.rest())) {
        // A study's copy has only the folders that held a header.
        if (std::error_code ignored;
            are_folders && !kernel_.restored && !is_directory(home / word, ignored)) {
          throw InputError("there is no folder " + (home / word).string());
        }
        add_flag(kernel_.flags, are_folders ? "-I" + word : word,
                 [&](const std::string& path) { return locate(kernel_.restored, home, path); });
      }
    } catch (const InputError& error) {
      line.fail(error.what());
    }
  }

  void read_tolerance(CommentLine& line) {
    do {
      const bool relative = line.take("relative");
      if (!relative && !line.take("absolute")) {
        line.fail("expected 'relative' or 'absolute', as in: tolerance relative 1e-4, absolute 1e-6");
      }
      line.take("=");
      const Formula formula = line.until(",").formula(scope_);
      const auto value = static_cast<double>(number_in(formula.value(), formula.place()));
      if (value < 0) {
        throw InputError(formula.place(), "a tolerance cannot be below 0");
      }
      (relative ? kernel_.test_data.tolerance.relative : kernel_.test_data.tolerance.absolute) = value;
    } while (line.take(","));
  }

  void read_metric(CommentLine& line) {
    const std::string name = read_new_name(line);
    kernel_.metrics.push_back({name, std::string(line.rest()), line.place()});
  }

  void make_space() {
    if (scope_.knobs.empty()) {
      throw InputError(call_place_, "there is nothing to tune; add a line such as 'knob TILE = 8, 16, 32'");
    }
    kernel_.space = constrained_space(scope_.knobs, constraints_);
    for (const Formula& constraint : constraints_) {
      if (all_chosen_ && !constraint.value(kernel_.usual).is_true()) {
        throw InputError(constraint.place(), fmt::format("the default config, {}, breaks this constraint",
                                                         to_string(scope_.knobs, kernel_.usual)));
      }
    }
    kernel_.usual = nearest_valid(kernel_.space, kernel_.usual);
  }

  void make_calls() {
    const bool on_gpu = api_of(kernel_.language).has_value();
    if (on_gpu && (!sizes_.grid || !sizes_.block)) {
      throw InputError(call_place_,
                       "a GPU kernel needs its launch: add the lines 'grid X, Y' with its blocks "
                       "and 'block X, Y' with the threads in each");
    }
    if (!sizes_.shared &&
        std::ranges::count(kernel_.parameters, Operand::Kind::local, &Parameter::kind) > 0) {
      throw InputError(call_place_, "a local argument needs its size: add the line 'shared BYTES'");
    }
    if (!on_gpu && sizes_.shared) {
      throw InputError(sizes_.shared->place(), "only CUDA and OpenCL kernels have shared memory");
    }
    kernel_.call.geometry = geometry_of(sizes_);
    const auto& [grid, block, shared] = reference_sizes_;
    if (kernel_.reference) {
      // A plain C function is called once.
      const Sizes usual = on_gpu ? sizes_ : Sizes();
      kernel_.reference->geometry = geometry_of(
          {grid ? grid : usual.grid, block ? block : usual.block, shared ? shared : usual.shared});
    } else if (const auto& stray = grid ? grid : block ? block : shared) {
      throw InputError(stray->place(), "there is no reference kernel; name one with 'reference NAME'");
    }
  }

  SourceKernel kernel_;
  Overrides overrides_;
  Scope scope_;
  std::vector<Formula> constraints_;
  bool all_chosen_ = true; // Every knob has a default of the user's choice.
  Sizes sizes_;
  Sizes reference_sizes_;
  Place call_place_;
  Place reference_place_;
};

} // namespace

SourceKernel read_commented_kernel(const std::filesystem::path& path, Overrides overrides, const Root& root) {
  return Reader(path, std::move(overrides), root).read();
}

} // namespace ridgeline
