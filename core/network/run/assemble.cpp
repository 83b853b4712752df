// Gives every tensor of an execution plan its place, and lists the steps.
#include "core/network/run/arena.h"
#include "core/network/run/execution_plan.h"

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
  Assembler(const ExecutionPlan& plan, const ExecutionPlan::Sequence& from, Weights& weights,
            Package& package)
      : from_(from), is_gpu_(plan.frame.driver != "cpu"), weights_(weights), package_(package) {}

  Sequence run() {
    std::int64_t argument = 0;
    for (const int input : from_.inputs) {
      blocks_[block_of(input)].place.home = argument++;
    }
    for (const ExecutionPlan::Step& step : from_.steps) {
      if (step.kind == Kind::alias) {
        const int block = block_of(step.inputs.at(0));
        known_[step.output] = block;
      } else {
        add_step(step);
      }
    }
    // An output is written where the caller wants it, even if it was to be a part of a concatenation.
    for (const int output : from_.outputs) {
      Block& block = blocks_[block_of(output)];
      block = {{argument++, 0, block.place.bytes}};
    }
    place_blocks();
    return std::move(sequence_);
  }

private:
  using Kind = ExecutionPlan::Step::Kind;

  int add_block(std::int64_t bytes) {
    blocks_.push_back({{RL_ARENA, 0, bytes}});
    return static_cast<int>(blocks_.size()) - 1;
  }

  int block_of(int position) {
    const auto [entry, is_new] = known_.try_emplace(position);
    if (const ExecutionPlan::Tensor& tensor = from_.tensors[position]; is_new) {
      entry->second = add_block(tensor.bytes);
      if (tensor.data) {
        blocks_.back().place = {RL_WEIGHTS, weights_.offset_of(tensor.data), tensor.bytes};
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

  void add_step(const ExecutionPlan::Step& step) {
    std::vector<int>& operands = operands_.emplace_back();
    std::ranges::transform(step.inputs, std::back_inserter(operands),
                           [&](int input) { return block_of(input); });
    operands.push_back(block_of(step.output));
    const int kind = step.kind == Kind::vendor   ? RL_VENDOR
                     : step.kind == Kind::concat ? RL_CONCAT
                                                 : RL_KERNEL;
    sequence_.steps.push_back({step.name, kind, step.kernel, step.vendor, step.numbers});
    if (kind == RL_KERNEL) {
      for (const std::int64_t bytes : package_.codes[step.kernel].scratch_bytes) {
        operands.push_back(add_block(bytes));
      }
    } else if (kind == RL_CONCAT && step.numbers.at(0) == 1) {
      nest_inputs(operands);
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

  const ExecutionPlan::Sequence& from_;
  bool is_gpu_;
  Weights& weights_;
  Package& package_;
  Sequence sequence_{.batch = from_.batch};
  std::vector<Block> blocks_;
  std::map<int, int> known_;               // The block of each tensor.
  std::vector<std::vector<int>> operands_; // For each step, its blocks.
};

} // namespace

Package assemble(const ExecutionPlan& plan, Weights& weights) {
  Package package;
  std::ranges::transform(plan.kernels, std::back_inserter(package.codes), &ExecutionPlan::Kernel::code);
  for (const ExecutionPlan::Sequence& from : plan.sequences) {
    Sequence sequence = Assembler(plan, from, weights, package).run();
    package.sequences.push_back(std::move(sequence));
  }
  return package;
}

} // namespace ridgeline::network
