// Gives every tensor of a lineup its place, and lists the steps.
#include "core/network/arena.h"
#include "core/network/lineup.h"
#include "core/network/vendors.h"
#include "core/trial/image.h"

#include <algorithm>

namespace ridgeline::network {
namespace {

constexpr std::int64_t line_bytes = 64;

// A stretch of memory. One with a parent is a part of that.
struct Block {
  rl_place place{RL_ARENA, 0, 0};
  int parent = -1;
};

class Assembler {
public:
  Assembler(const Net& net, const Lineup& lineup, bool is_gpu, Weights& weights, Package& package,
            std::map<const Kernel*, int>& codes)
      : net_(net), lineup_(lineup), is_gpu_(is_gpu), weights_(weights), package_(package), codes_(codes) {}

  Sequence run(const Route& route) {
    std::int64_t argument = 0;
    for (const int input : net_.graph.inputs) {
      blocks_[block_of({input})].place.home = argument++;
    }
    for (const Leg& leg : legs_of(net_, route)) {
      if (leg.option->kind == Option::Kind::alias) {
        const int block = block_of(leg.option->inputs.front());
        known_[leg.option->output] = block;
      } else {
        add_step(leg);
      }
    }
    // An output is written where the caller wants it, even if it was to be a part of a concatenation.
    for (const int output : net_.graph.outputs) {
      Block& block = blocks_[block_of({output})];
      block = {{argument++, 0, block.place.bytes}};
    }
    place_blocks();
    return std::move(sequence_);
  }

private:
  int add_block(std::int64_t bytes) {
    blocks_.push_back({{RL_ARENA, 0, bytes}});
    return static_cast<int>(blocks_.size()) - 1;
  }

  int block_of(const Use& use) {
    const auto [entry, is_new] = known_.try_emplace(use);
    if (const graph::Value& value = net_.graph.values[use.value]; is_new) {
      entry->second = add_block(value.bytes());
      if (value.data && use.layout == Layout::plain) {
        blocks_.back().place = {RL_WEIGHTS, weights_.offset_of(value.data), value.bytes()};
      }
    }
    return entry->second;
  }

  // Inputs that follow each other whole are written straight into their places.
  void nest_inputs(const std::vector<int>& operands) {
    std::int64_t offset = 0;
    for (std::size_t i = 0; i + 1 < operands.size(); offset += blocks_[operands[i++]].place.bytes) {
      if (Block& block = blocks_[operands[i]]; block.place.home == RL_ARENA && block.parent < 0) {
        block.parent = operands.back();
        block.place.offset = offset;
      }
    }
  }

  void add_code(Kernel& kernel, Step& step, std::vector<int>& operands) {
    Code& code = kernel.code.value();
    if (code.image.empty()) {
      code.image = link_image(code.object);
    }
    const auto [entry, is_new] = codes_.try_emplace(&kernel, package_.codes.size());
    if (is_new) {
      package_.codes.push_back(code);
    }
    step.code = entry->second;
    for (const std::int64_t bytes : code.scratch_bytes) {
      operands.push_back(add_block(bytes));
    }
  }

  void add_step(const Leg& leg) {
    const Option& option = *leg.option;
    Kernel& kernel = lineup_.kernel(leg);
    std::vector<int>& operands = operands_.emplace_back();
    std::ranges::transform(option.inputs, std::back_inserter(operands),
                           [&](const Use& use) { return block_of(use); });
    operands.push_back(block_of(option.output));
    Step& step = sequence_.steps.emplace_back(Step{.name = step_name(net_, leg), .vendor = kernel.vendor});
    if (!kernel.vendor.empty()) {
      step.kind = RL_VENDOR;
      step.numbers = product_numbers(option.task);
    } else if (option.kind == Option::Kind::task || is_gpu_) {
      add_code(kernel, step, operands);
    } else {
      step.kind = option.kind == Option::Kind::concat   ? RL_CONCAT
                  : option.kind == Option::Kind::gather ? RL_GATHER
                                                        : RL_CONVERT;
      step.numbers = option.numbers;
      if (step.kind == RL_CONCAT && option.numbers.front() == 1) {
        nest_inputs(operands);
      }
    }
  }

  [[nodiscard]] int root_of(int block) const {
    return blocks_[block].parent < 0 ? block : root_of(blocks_[block].parent);
  }

  [[nodiscard]] rl_place place_of(int block) const {
    rl_place place = blocks_[block].place;
    if (blocks_[block].parent >= 0) {
      const rl_place outer = place_of(blocks_[block].parent);
      place = {outer.home, outer.offset + place.offset, place.bytes};
    }
    return place;
  }

  void place_blocks() {
    std::map<int, std::size_t> positions; // Of each root in `spans`.
    std::vector<Span> spans;
    for (std::size_t step = 0; step < operands_.size(); ++step) {
      for (const int operand : operands_[step]) {
        if (const int root = root_of(operand); blocks_[root].place.home == RL_ARENA) {
          if (positions.try_emplace(root, spans.size()).second) {
            spans.push_back({blocks_[root].place.bytes, step});
          }
          spans[positions[root]].last = step;
        }
      }
    }
    const Arena arena = plan_arena(spans, is_gpu_ ? gpu_alignment : line_bytes);
    for (const auto& [root, position] : positions) {
      blocks_[root].place.offset = arena.offsets[position];
    }
    package_.arena_bytes = std::max(package_.arena_bytes, arena.bytes);
    for (std::size_t step = 0; step < operands_.size(); ++step) {
      std::ranges::transform(operands_[step], std::back_inserter(sequence_.steps[step].places),
                             [&](int block) { return place_of(block); });
    }
  }

  const Net& net_;
  const Lineup& lineup_;
  bool is_gpu_;
  Weights& weights_;
  Package& package_;
  std::map<const Kernel*, int>& codes_;
  Sequence sequence_{.batch = net_.batch};
  std::vector<Block> blocks_;
  std::map<Use, int> known_;
  std::vector<std::vector<int>> operands_; // For each step, its blocks.
};

} // namespace

Package assemble(const Network& network, const Lineup& lineup, bool is_gpu, Weights& weights) {
  Package package;
  std::map<const Kernel*, int> codes;
  for (std::size_t i = 0; i < network.nets.size(); ++i) {
    Sequence sequence =
        Assembler(network.nets[i], lineup, is_gpu, weights, package, codes).run(lineup.routes[i]);
    package.sequences.push_back(std::move(sequence));
  }
  return package;
}

} // namespace ridgeline::network
