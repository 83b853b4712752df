#include "core/base/hash.h"
#include "core/base/text.h"
#include "core/device/measure/recipe.h"
#include "core/device/service/runner/check/expected.h"
#include "core/device/service/runner/check/fill.h"
#include "core/device/service/runner/check/wide_answer.h"
#include "core/device/service/runner/check/workload.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

namespace ridgeline::measure {
namespace {

// Random inputs with no stated range are drawn in these ways too.
struct WideSet {
  int limit = 0; // From minus this to plus this.
  bool has_runs = false;
};
// The second is past where any exponential overflows, and the first is for a reference that overflows there
// itself.
constexpr std::array<WideSet, 3> wide_sets{{{30}, {1000}, {30, true}}};
constexpr int nudges = 3;

class KernelWorkload final : public Workload {
public:
  explicit KernelWorkload(const RunnerSetup& setup)
      : test_data_(*setup.test_data), reference_name_(setup.reference_name), seed_(setup.seed * 1000003) {
    for (const Buffer& buffer : test_data_.buffers) {
      const std::size_t position = slots_.size();
      const std::span<char> data = arguments_.add(buffer.name, buffer.bytes());
      const bool is_output = buffer.role == Buffer::Role::output;
      slots_.push_back({buffer.name, data, buffer.role, is_output && buffer.fill != Buffer::Fill::none});
      if (is_output) {
        outputs_.push_back({.buffer = buffer, .position = position, .data = data});
      }
      if (!buffer.expected.path.empty() && is_output) {
        read_data(buffer.expected, data);
        outputs_.back().expected.emplace(buffer, tolerance_for(buffer), data);
      }
      fill_buffer(buffer, seed_ + position, data);
      if (!is_output) {
        arguments_.set_writable(position, false);
      } else if (slots_.back().restored) {
        outputs_.back().fill.assign(data.begin(), data.end());
      }
    }
  }

  cpu::Arguments& arguments() override { return arguments_; }
  [[nodiscard]] const std::vector<Slot>& slots() const override { return slots_; }

  // An element that the reference leaves alone has no right answer. All ones shows that in a real type; a
  // whole number may well be all ones, so there the reference runs again, on zeros.
  void learn(const std::function<void()>& run_reference) override {
    const auto run_on = [&](char byte) {
      for (Output& output : outputs_) {
        std::ranges::fill(output.data, byte);
      }
      restore_outputs();
      run_reference();
    };
    const auto is_open = [](const Output& output) { return !output.expected && output.fill.empty(); };
    std::vector<std::vector<char>> on_zeros(outputs_.size());
    for (std::size_t i = 0, runs = 0; i < outputs_.size(); ++i) {
      if (is_open(outputs_[i]) && !is_real(outputs_[i].buffer.type)) {
        if (runs++ == 0) {
          run_on(0);
        }
        on_zeros[i].assign(outputs_[i].data.begin(), outputs_[i].data.end());
      }
    }
    run_on('\xff');
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      Output& output = outputs_[i];
      if (is_open(output)) {
        require_written(output, on_zeros[i]);
      }
      if (!output.expected) {
        output.expected.emplace(output.buffer, tolerance_for(output.buffer), output.data);
      }
    }
  }

  [[nodiscard]] std::string method() const override {
    std::vector<std::string> sources;
    if (!reference_name_.empty()) {
      sources.push_back("the answer of " + reference_name_);
    }
    for (const Output& output : outputs_) {
      // An answer that a formula gives lies in a file with no name.
      if (const std::string& path = output.buffer.expected.path; path.starts_with("/proc/")) {
        sources.push_back("the declared answer for " + output.buffer.name);
      } else if (!path.empty()) {
        sources.push_back(std::filesystem::path(path).filename());
      }
    }
    if (sources.empty()) {
      return "Every byte that is copied is compared with its source.";
    }
    return "Every element is compared with " + join(sources, " or ") + "." +
           (reference_name_ == default_config_name
                ? " The kernel is its own only reference, so a mistake that every config shares passes."
                : "") +
           (is_widened_ ? " The fastest configs are also checked on wider inputs." : "");
  }

  void reset_outputs() override {
    for (Output& output : outputs_) {
      if (output.fill.empty() && output.expected) {
        output.expected->poison(output.data);
      }
    }
    restore_outputs();
  }

  void restore_outputs() override {
    for (Output& output : outputs_) {
      std::ranges::copy(output.fill, output.data.begin());
    }
  }

  [[nodiscard]] tensor::Verdict verdict(bool /*whole*/) const override {
    tensor::Verdict verdict;
    std::pair<double, double> squares;
    for (const Output& output : outputs_) {
      if (!current_) {
        verdict.fault = verdict.fault ? verdict.fault : output.expected.value().fault(output.data);
        const auto [difference, answer] = output.expected->squares(output.data);
        squares = {squares.first + difference, squares.second + answer};
      } else if (const auto fault =
                     output.wide.empty() ? std::nullopt : output.wide[*current_].fault(output.data)) {
        return {fmt::format(
            "with {}, {}\nIf the kernel never meets such inputs, give them a range, as in random(-1, 1).",
            describe(wide_sets.at(*current_)), *fault)};
      }
    }
    if (const double error = squares.first == 0 ? 0 : std::sqrt(squares.first / squares.second);
        std::isfinite(error)) {
      verdict.relative_error = error;
    }
    return verdict;
  }

  void widen(const std::function<void()>& run_reference) override {
    is_widened_ = std::ranges::any_of(test_data_.buffers, can_widen);
    for (std::size_t set = 0; set < hard_sets(); ++set) {
      for (int turn = 0; turn <= nudges; ++turn) {
        fill_open(set, turn);
        reset_outputs();
        run_reference();
        for (Output& output : outputs_) {
          if (output.buffer.expected.path.empty()) {
            turn == 0
                ? void(output.wide.emplace_back(output.buffer, tolerance_for(output.buffer), output.data))
                : output.wide.back().allow(output.data);
          }
        }
      }
    }
    use_inputs(std::nullopt);
  }

  [[nodiscard]] std::size_t hard_sets() const override { return is_widened_ ? wide_sets.size() : 0; }

  void use_inputs(std::optional<std::size_t> hard_set) override {
    current_ = hard_set;
    fill_open(hard_set, 0);
  }

private:
  // A __constant__ array is copied as the kernel is loaded.
  static bool can_widen(const Buffer& buffer) {
    return buffer.is_range_open && buffer.fill == Buffer::Fill::random &&
           buffer.role != Buffer::Role::constant;
  }

  [[nodiscard]] std::string describe(const WideSet& set) const {
    const bool has_real = std::ranges::any_of(
        test_data_.buffers, [](const Buffer& each) { return can_widen(each) && is_real(each.type); });
    return has_real ? fmt::format("inputs from -{0} to {0}{1}", set.limit,
                                  set.has_runs ? ", in long runs of one sign" : "")
                    : "bytes of any value";
  }

  // Fills the buffers that can be widened. A `turn` above 0 nudges them.
  void fill_open(std::optional<std::size_t> set, int turn) {
    for (std::size_t i = 0; i < slots_.size(); ++i) {
      Buffer buffer = test_data_.buffers[i];
      if (!can_widen(buffer)) {
        continue;
      }
      if (set && is_real(buffer.type)) {
        buffer.low *= wide_sets.at(*set).limit;
        buffer.high *= wide_sets.at(*set).limit;
      } else if (set) {
        buffer.low = buffer.type == Type::i8 ? -128 : 0;
        buffer.high = buffer.low + 256;
      }
      const auto output = std::ranges::find(outputs_, i, &Output::position);
      const std::span<char> data = output == outputs_.end() ? slots_[i].data : output->fill;
      arguments_.set_writable(i, true);
      fill_buffer(buffer, seed_ + i, data);
      if (set && wide_sets.at(*set).has_runs && is_real(buffer.type)) {
        sign_in_runs(buffer, seed_ + i, data);
      }
      if (turn > 0 && is_real(buffer.type)) {
        nudge(buffer, mixed(seed_ + i) + turn, data);
      }
      arguments_.set_writable(i, output != outputs_.end());
    }
  }

  struct Output {
    Buffer buffer;
    std::size_t position = 0;
    std::span<char> data;
    std::vector<char> fill;
    std::optional<Expected> expected;
    std::vector<WideAnswer> wide; // For each of the wide sets, unless a file gives its answer.
  };

  // Where there are real outputs, a declared tolerance is for those, and counts or indices must be equal.
  [[nodiscard]] Tolerance tolerance_for(const Buffer& buffer) const {
    const bool has_real = std::ranges::any_of(test_data_.buffers, [](const Buffer& each) {
      return each.role == Buffer::Role::output && is_real(each.type);
    });
    return has_real && !is_real(buffer.type) ? Tolerance() : test_data_.tolerance;
  }

  void require_written(const Output& output, const std::vector<char>& on_zeros) const {
    const int size = size_of(output.buffer.type);
    const std::string ones(size, '\xff');
    for (std::int64_t i = 0; i < output.buffer.count; ++i) {
      const char* element = &output.data[i * size];
      if (on_zeros.empty() ? element[size - 1] == '\xff' && std::string_view(element, size) == ones
                           : !std::equal(element, element + size, &on_zeros[i * size])) {
        throw WorkError(
            fmt::format("{0} leaves {1}[{2}] unwritten, or adds to what was there. If that is meant, "
                        "give {1} a fill, such as 0",
                        reference_name_, output.buffer.name, i));
      }
    }
  }

  TestData test_data_;
  std::string reference_name_;
  std::uint64_t seed_;
  bool is_widened_ = false;
  std::optional<std::size_t> current_; // Among the wide sets.
  cpu::Arguments arguments_;
  std::vector<Slot> slots_;
  std::vector<Output> outputs_;
};

} // namespace

std::unique_ptr<Workload> kernel_workload(const RunnerSetup& setup) {
  return std::make_unique<KernelWorkload>(setup);
}

} // namespace ridgeline::measure
