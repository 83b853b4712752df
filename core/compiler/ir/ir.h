// The loop IR: what stands between a schedule and the back ends. It is at the level of tiles, so a kernel is
// a few dozen statements that a person can read. docs/compiler.md follows one task through it.
#pragma once

#include "core/compiler/ir/gpu.h"
#include "core/compiler/ir/tile.h"
#include "core/space/trial/target.h"

#include <variant>

namespace ridgeline::ir {

struct Statement;
using Block = std::vector<Statement>;

struct Loop {
  enum class Kind : std::uint8_t {
    serial,
    parallel, // Its turns are the parts of a function, which threads share out. A function has at most one.
    block,    // Of a GPU, as is the next.
    thread,
    unrolled,
  };
  Kind kind = Kind::serial;
  Index variable; // From 0 up to `count`.
  Index count;
  std::string knob; // That shapes it. Passes find a loop by this.
  Block body;
  gpu::Stepping stepping;
};

// Defines a variable for the rest of its block.
struct Let {
  Index variable;
  Index value;
};

struct If {
  Index condition;
  Block then;
  Block otherwise;
};

// The statements that compute one nest.
struct Stage {
  std::string name;
  int number = 0;        // Counts a module's stages.
  bool is_fused = false; // It runs inside the loop of a fusion group.
  Block body;
};

struct Statement : std::variant<Loop, Let, If, Stage, Tile, Pack, CopyLine, Fence, gpu::Leaf> {
  using variant::variant;

  template <typename Kind>
  [[nodiscard]] Kind* as() {
    return std::get_if<Kind>(this);
  }
  template <typename Kind>
  [[nodiscard]] const Kind* as() const {
    return std::get_if<Kind>(this);
  }
};

enum class Phase : std::uint8_t {
  setup, // When the kernel is created.
  call,
  fallback, // In a call, once a guard has raised Flag::falls_back.
};

// One step of a kernel.
struct Function {
  std::string name;
  Phase phase = Phase::call;
  Block body;
  std::int64_t resident_blocks = 1;    // On a GPU: how many must fit on a multiprocessor,
  std::optional<SizedGrid> sized_grid; // and how many a call needs.
};

struct Module {
  Target target;
  Type lane_type = Type::f32; // As Program::lane_type.
  std::vector<Buffer> buffers;
  std::vector<Function> functions; // In the order that they run.
  // Of each kind of memory. Temporaries come after what is kept, and can be moved; see
  // core/runtime/runtime.h.
  std::int64_t kept_bytes = 0;
  std::int64_t temporary_bytes = 0;
  std::int64_t call_temporary_bytes = 0; // Those past these serve only the kernel's creation.
  std::int64_t scratch_bytes = 0;

  int add_buffer(Buffer buffer) {
    buffers.push_back(std::move(buffer));
    return static_cast<int>(buffers.size()) - 1;
  }
};

} // namespace ridgeline::ir
