#include "core/compiler/lower/allocate.h"

#include "core/base/integer.h"
#include "core/compiler/ir/walk.h"

#include <map>

namespace ridgeline::lower {
namespace {

constexpr std::int64_t buffer_alignment = 64;
// Sizes saturate here, far past any memory, so that the runner can refuse them.
constexpr double max_bytes = 1e17;

std::int64_t end_of(const ir::Buffer& buffer) {
  return round_up(
      static_cast<std::int64_t>(std::min(static_cast<double>(buffer.offset) + buffer.bytes(), max_bytes)),
      buffer_alignment);
}

// The moments, in the order that they run, from a buffer's first use to its last.
struct Lifetime {
  int first = 0;
  int last = 0;
  int overwrites = -1; // A buffer whose place it may take at its first moment, if that is the other's last.
};

class Allocator {
public:
  explicit Allocator(ir::Module& module) : module_(module) {
    for (const ir::Function& function : module.functions) {
      note(function);
    }
  }

  [[nodiscard]] bool is_used(int buffer) const { return lifetimes_.contains(buffer); }

  // Gives the bytes that it takes.
  std::int64_t lay_out(ir::Memory memory) {
    std::vector<int> order;
    for (const auto& [buffer, lifetime] : lifetimes_) {
      if (module_.buffers[buffer].memory == memory) {
        order.push_back(buffer);
      }
    }
    std::ranges::stable_sort(order, {}, [&](int buffer) { return lifetimes_[buffer].first; });
    std::int64_t bytes = 0;
    std::vector<int> live;
    for (const int buffer : order) {
      const Lifetime& own = lifetimes_[buffer];
      std::erase_if(
          live, [&](int other) { return memory != ir::Memory::kept && lifetimes_[other].last < own.first; });
      if (memory != ir::Memory::kept && std::ranges::count(live, own.overwrites) > 0 &&
          lifetimes_[own.overwrites].last == own.first) {
        module_.buffers[buffer].offset = module_.buffers[own.overwrites].offset;
      } else {
        place_in_first_gap(module_.buffers[buffer], live);
      }
      live.push_back(buffer);
      bytes = std::max(bytes, end_of(module_.buffers[buffer]));
    }
    return bytes;
  }

private:
  void place_in_first_gap(ir::Buffer& buffer, std::vector<int> live) const {
    std::ranges::sort(live, {}, [&](int other) { return module_.buffers[other].offset; });
    for (const int other : live) {
      if (end_of(buffer) > module_.buffers[other].offset) {
        buffer.offset = std::max(buffer.offset, end_of(module_.buffers[other]));
      }
    }
  }

  // A thread runs a group's stages in turn, so each is a moment for its scratch memory. Threads are at
  // different stages at once, so shared memory lives through the whole group.
  void note(const ir::Function& function) {
    const int first = moment_;
    ir::for_each<ir::Stage>(function.body, [&](const ir::Stage& stage) {
      touch(stage.body, ir::Memory::scratch, moment_);
      if (stage.is_fused) {
        note_overwrite(stage.body, ir::Memory::scratch);
        ++moment_;
      }
    });
    for (const int moment : {first, moment_}) {
      touch(function.body, ir::Memory::temporary, moment);
      touch(function.body, ir::Memory::kept, moment);
    }
    if (first == moment_++) {
      note_overwrite(function.body, ir::Memory::temporary);
    }
    for (const int read : buffers_in(function.body, ir::Use::read)) {
      keep_if(read, module_.buffers[read].constant && function.phase != ir::Phase::setup);
    }
    for (const int written : buffers_in(function.body, ir::Use::write)) {
      keep_if(written, module_.buffers[written].flag != tensor::Flag::none);
    }
  }

  void keep_if(int buffer, bool is_needed) {
    ir::Memory& memory = module_.buffers[buffer].memory;
    memory = is_needed && memory == ir::Memory::temporary ? ir::Memory::kept : memory;
  }

  void touch(const ir::Block& block, ir::Memory memory, int moment) {
    for (const ir::Use use : {ir::Use::read, ir::Use::write}) {
      for (const int buffer : buffers_in(block, use)) {
        if (module_.buffers[buffer].memory == memory) {
          lifetimes_.try_emplace(buffer, Lifetime{moment}).first->second.last = moment;
        }
      }
    }
  }

  // A tile loads all that it reads before it stores, and no other tile reads those elements.
  void note_overwrite(const ir::Block& block, ir::Memory memory) {
    ir::for_each<ir::Tile>(block, [&](const ir::Tile& tile) {
      const ir::View& output = tile.nest->write.view;
      const ir::Buffer& written = module_.buffers[output.buffer];
      for (const ir::Operand& candidate : tile.nest->reads) {
        const ir::Buffer& source = module_.buffers[candidate.view.buffer];
        const auto is_elsewhere = [&](const ir::Operand& read) {
          return read.view.buffer == candidate.view.buffer &&
                 (read.view.offset != output.offset || read.view.strides != output.strides);
        };
        if (tile.nest->terms() == 1 && written.memory == memory && source.memory == memory &&
            source.elements == written.elements && size_of(source.type) == size_of(written.type) &&
            std::ranges::none_of(tile.nest->reads, is_elsewhere)) {
          lifetimes_[output.buffer].overwrites = candidate.view.buffer;
        }
      }
    });
  }

  ir::Module& module_;
  std::map<int, Lifetime> lifetimes_; // By buffer.
  int moment_ = 0;
};

} // namespace

void allocate(ir::Module& module) {
  Allocator allocator(module);
  // The runtime has the last few of the kept bytes.
  module.kept_bytes = allocator.lay_out(ir::Memory::kept) + buffer_alignment;
  module.temporary_bytes = allocator.lay_out(ir::Memory::temporary);
  for (const ir::Buffer& buffer : module.buffers) {
    if (buffer.memory == ir::Memory::temporary && !buffer.constant &&
        allocator.is_used(static_cast<int>(&buffer - module.buffers.data()))) {
      module.call_temporary_bytes = std::max(module.call_temporary_bytes, end_of(buffer));
    }
  }
  module.scratch_bytes = allocator.lay_out(ir::Memory::scratch);
}

} // namespace ridgeline::lower
