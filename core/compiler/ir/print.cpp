#include "core/compiler/ir/print.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/compiler/ir/gpu_print.h"
#include "core/compiler/ir/print_tile.h"
#include "core/compiler/ir/walk.h"

#include <fmt/core.h>

#include <array>
#include <utility>

namespace ridgeline::ir {
namespace {

class Printer {
public:
  explicit Printer(const Module& module) : module_(module) {}

  std::string full() {
    std::set<int> used;
    for (const Function& function : module_.functions) {
      used.merge(buffers_in(function.body, Use::read));
      used.merge(buffers_in(function.body, Use::write));
    }
    for (const int buffer : used) {
      declare(module_.buffers[buffer]);
    }
    for (const Function& function : module_.functions) {
      print(function);
    }
    return out_.text();
  }

  std::string brief() {
    const std::set<const Function*> shown = fast_path();
    bool follows_guard = false;
    for (const Function& function : module_.functions) {
      if (!shown.contains(&function)) {
        continue;
      }
      if (!is_guard(function)) {
        print(function);
      } else {
        if (!follows_guard) {
          out_.heading(function.phase == Phase::setup ? "Guard, when the kernel is created" : "Guard");
        }
        summarise_guard(function);
      }
      follows_guard = is_guard(function);
    }
    summarise_fallback();
    return out_.text();
  }

private:
  [[nodiscard]] bool is_guard(const Function& function) const {
    return std::ranges::any_of(buffers_in(function.body, Use::write),
                               [&](int buffer) { return module_.buffers[buffer].is_guard; });
  }

  // The functions of a call, the guards, and those that make something for them.
  [[nodiscard]] std::set<const Function*> fast_path() const {
    std::set<const Function*> found;
    std::set<int> needed;
    for (auto function = module_.functions.rbegin(); function != module_.functions.rend(); ++function) {
      const bool is_needed = std::ranges::any_of(buffers_in(function->body, Use::write),
                                                 [&](int buffer) { return needed.contains(buffer); });
      if (function->phase == Phase::call ||
          (function->phase == Phase::setup && (is_needed || is_guard(*function)))) {
        found.insert(&*function);
        needed.merge(buffers_in(function->body, Use::read));
      }
    }
    return found;
  }

  // A guard has several functions, of which the last raises its flag.
  void summarise_guard(const Function& function) {
    const std::set<int> written = buffers_in(function.body, Use::write);
    for (const int read : buffers_in(function.body, Use::read)) {
      if (const Buffer& buffer = module_.buffers[read]; !buffer.is_guard && buffer.memory != Memory::iota &&
                                                        !written.contains(read) &&
                                                        std::ranges::count(tested_, buffer.name) == 0) {
        tested_.push_back(buffer.name);
      }
    }
    for (const int buffer : written) {
      if (const tensor::Flag flag = module_.buffers[buffer].flag; flag != tensor::Flag::none) {
        write_guard(out_, flag, std::exchange(tested_, {}));
      }
    }
  }

  void summarise_fallback() {
    bool is_first = true;
    for (const Function& function : module_.functions) {
      if (function.phase != Phase::fallback || is_guard(function)) {
        continue;
      }
      if (std::exchange(is_first, false)) {
        out_.heading("Only after a guard fails: the plain formula, with loops that are not tuned");
        out_.open("fallback");
      }
      const Nest* last = nullptr;
      for_each<CopyLine>(function.body, [&](const CopyLine& line) { print(line); });
      for_each<Tile>(function.body, [&](const Tile& tile) {
        if (std::exchange(last, tile.nest.get()) != tile.nest.get()) {
          print_formula(out_, module_, *tile.nest);
        }
      });
    }
  }

  void declare(const Buffer& buffer) {
    constexpr std::array memories{"argument", "table", "iota", "kept", "temporary", "scratch", "shared"};
    const bool is_placed = buffer.memory >= Memory::kept && module_.kept_bytes > 0;
    if (buffer.memory != Memory::iota) {
      out_.line(fmt::format("{} {}: {}[{}]{}", memories.at(static_cast<std::size_t>(buffer.memory)),
                            buffer.name, to_string(buffer.type), buffer.elements,
                            is_placed ? fmt::format(" at {}", buffer.offset) : ""),
                format_bytes(buffer.bytes()));
    }
  }

  void print(const Function& function) {
    std::vector<std::string> stages;
    for_each<Stage>(function.body, [&](const Stage& stage) { stages.push_back(stage.name); });
    const std::string title = stages.size() > 1                   ? "Stages " + join(stages, ", ") + ", fused"
                              : !stages.empty()                   ? "Stage " + stages.front()
                              : function.name.starts_with("pack") ? "Packing"
                                                                  : "A copy, so that addresses are linear";
    constexpr std::array phases{", when the kernel is created", "", ", in the fallback"};
    out_.heading((module_.target.gpu ? "Kernel " + function.name : title) +
                 phases.at(static_cast<std::size_t>(function.phase)));
    print(function.body);
  }

  void print(const Block& block) {
    const std::size_t depth = out_.depth();
    for (const Statement& statement : block) {
      std::visit([&](const auto& each) { print(each); }, static_cast<const Statement::variant&>(statement));
      out_.close_to(depth);
    }
  }

  // One that has a single turn is left out.
  void print(const Loop& loop) {
    constexpr std::array kinds{"", "parallel ", "block ", "thread ", "unrolled "};
    if (const Atom* variable = loop.variable.atom()) {
      out_.open(fmt::format("{}for {} in range({})", kinds.at(static_cast<std::size_t>(loop.kind)),
                            variable->name, gpu::range_text(loop)),
                loop.knob);
    } else if (!loop.count.known()) {
      out_.open("if " + to_string(less(0, loop.count)));
    }
    print(loop.body);
  }

  void print(const Let& let) { out_.line(to_string(let.variable) + " = " + to_string(let.value)); }

  void print(const If& choice) {
    const std::size_t depth = out_.depth();
    out_.open("if " + to_string(choice.condition));
    print(choice.then);
    out_.close_to(depth);
    if (!choice.otherwise.empty()) {
      out_.open("else");
      print(choice.otherwise);
    }
  }

  void print(const Stage& stage) {
    if (stage.is_fused) {
      out_.open("stage " + stage.name);
    }
    print(stage.body);
  }

  void print(const Tile& tile) { print_tile(out_, module_, tile); }
  void print(const Pack& pack) { print_pack(out_, module_, pack); }
  void print(const CopyLine& line) { print_copy(out_, module_, line.copy); }
  void print(const Fence& /*fence*/) { out_.line("fence"); }
  void print(const gpu::Leaf& leaf) { gpu::print_leaf(out_, module_, leaf); }

  const Module& module_;
  PseudoCode out_;
  std::vector<std::string> tested_; // By the functions of a guard so far.
};

} // namespace

std::string to_string(const Module& module, Detail detail) {
  Printer printer(module);
  return detail == Detail::brief ? printer.brief() : printer.full();
}

} // namespace ridgeline::ir
