#include "core/compiler/lower/gpu/allocate.h"

#include "core/base/integer.h"
#include "core/compiler/ir/walk.h"

#include <algorithm>
#include <map>

namespace ridgeline::lower::gpu {
namespace {

constexpr std::int64_t shared_alignment = 128;

std::set<int> buffers_used(const ir::Block& block) {
  std::set<int> used = buffers_in(block, ir::Use::read);
  used.merge(buffers_in(block, ir::Use::write));
  return used;
}

struct ScratchBuffer {
  double bytes = 0;
  std::size_t last_function = 0; // That uses what it holds.
};

// Of the free ones, the one that fits most closely, or else a new one.
std::size_t pick_scratch(std::vector<ScratchBuffer>& scratch, double bytes, std::size_t function) {
  const auto misfit = [&](const ScratchBuffer& each) {
    return std::pair(each.last_function >= function, std::abs(each.bytes - bytes));
  };
  const auto best = std::ranges::min_element(scratch, {}, misfit);
  if (best != scratch.end() && best->last_function < function) {
    return best - scratch.begin();
  }
  scratch.emplace_back();
  return scratch.size() - 1;
}

void allocate_scratch(ir::Module& module) {
  std::vector<std::set<int>> used;
  std::map<int, std::size_t> last_function;
  for (const ir::Function& function : module.functions) {
    for (const int buffer : used.emplace_back(buffers_used(function.body))) {
      last_function[buffer] = used.size() - 1;
    }
  }
  const auto arguments = std::ranges::count(module.buffers, ir::Memory::argument, &ir::Buffer::memory);
  std::vector<ScratchBuffer> scratch;
  for (std::size_t function = 0; function < used.size(); ++function) {
    for (const int position : used[function]) {
      ir::Buffer& buffer = module.buffers[position];
      if (buffer.argument >= 0 ||
          (buffer.memory != ir::Memory::temporary && buffer.memory != ir::Memory::table)) {
        continue;
      }
      // The host writes a table before the first kernel, and reads a flag after the last.
      const bool is_kept = buffer.memory == ir::Memory::table || buffer.flag != tensor::Flag::none;
      const std::size_t picked = pick_scratch(scratch, buffer.bytes(), is_kept ? 0 : function);
      scratch[picked] = {std::max(scratch[picked].bytes, buffer.bytes()),
                         is_kept ? used.size() : last_function[position]};
      buffer.argument = static_cast<int>(arguments + picked);
    }
  }
}

// What passes between stages comes first. Past that, each stage's own buffers start at the same place.
void allocate_shared(ir::Module& module, const ir::Function& function) {
  std::vector<std::set<int>> used;
  std::map<int, int> stages_using;
  ir::for_each<ir::Stage>(function.body, [&](const ir::Stage& stage) {
    for (const int buffer : used.emplace_back(buffers_used(stage.body))) {
      ++stages_using[buffer];
    }
  });
  const auto place = [&](int position, std::int64_t& end) {
    if (ir::Buffer& buffer = module.buffers[position]; buffer.memory == ir::Memory::shared) {
      buffer.offset = end;
      end += round_up(buffer.elements * size_of(buffer.type), shared_alignment);
    }
  };
  std::int64_t common = 0;
  for (const auto& [buffer, count] : stages_using) {
    if (count > 1) {
      place(buffer, common);
    }
  }
  for (const std::set<int>& own : used) {
    for (std::int64_t end = common; const int buffer : own) {
      if (stages_using[buffer] == 1) {
        place(buffer, end);
      }
    }
  }
}

} // namespace

void allocate(ir::Module& module) {
  allocate_scratch(module);
  for (const ir::Function& function : module.functions) {
    allocate_shared(module, function);
  }
}

} // namespace ridgeline::lower::gpu
