// A kernel's machine code, read back: its listing, and its innermost loops as LLVM MCA runs them. These
// are plain values, so that a program with no LLVM can get them from a builder.
#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

namespace ridgeline::codegen {

// `address` is the backward slice from the addresses of the memory operands, and `control` the branches with
// the rest of their slice. `move` copies or shuffles registers.
enum class Job : std::uint8_t { arithmetic, memory, address, control, move };

struct LoopLine {
  std::string text;
  Job job = Job::arithmetic;
  bool spills = false; // It is one of its loop's `spill_stores` or `spill_loads`.
};
inline auto fields(LoopLine& x) {
  return std::tie(x.text, x.job, x.spills);
}

struct Port {
  std::string name;
  double cycles = 0; // That an iteration keeps it busy.
};
inline auto fields(Port& x) {
  return std::tie(x.name, x.cycles);
}

// All counts are for one iteration, and all cycles assume that every load hits L1.
struct InnerLoop {
  std::string function; // The one of its request that it belongs to.
  std::uint64_t address = 0;
  int depth = 0;        // The loops around it in its function.
  int source_line = 0;  // 0 with no debug information.
  std::string cpu_name; // LLVM's name for the model.
  std::vector<LoopLine> lines;
  std::vector<Port> ports; // Those in use, the busiest first.
  double cycles = 0;
  double port_cycles = 0;       // If no instruction waited for another's result.
  double arithmetic_cycles = 0; // Likewise, for the arithmetic alone.
  double unspilled_cycles = 0;  // Without the vector spills.
  double memory_cycles = 0;     // As `port_cycles`, for the arithmetic, loads and stores alone.
  double divide_cycles = 0;     // Likewise, for the divisions and square roots alone.
  double flops = 0;
  double pass_bytes = 0; // How far it advances through the array that it writes, or else one that it reads.
  double bytes = 0;      // Loaded and stored, the stack apart; 0 if an address depends on data.
  double peak_flops_per_cycle = 0; // Of the model, in f32 with the widest vectors.
  int vector_bytes = 0;            // Of the widest arithmetic; 0 if it is all scalar.
  int accumulators = 0;            // Registers whose arithmetic feeds the next iteration's.
  int spill_stores = 0;            // Of vector registers.
  int spill_loads = 0;
  int calls = 0;
};
inline auto fields(InnerLoop& x) {
  return std::tie(x.function, x.address, x.depth, x.source_line, x.cpu_name, x.lines, x.ports, x.cycles,
                  x.port_cycles, x.arithmetic_cycles, x.unspilled_cycles, x.memory_cycles, x.divide_cycles,
                  x.flops, x.pass_bytes, x.bytes, x.peak_flops_per_cycle, x.vector_bytes, x.accumulators,
                  x.spill_stores, x.spill_loads, x.calls);
}

struct ReadRequest {
  std::string elf;                    // An object or a shared library.
  std::vector<std::string> functions; // As the source names them. Those that it calls are read too.
  std::string isa;
  std::string cpu_name;    // LLVM's name, "native" for this machine's, or empty for one typical of `isa`.
  bool every_loop = false; // Each distinct loop of a function, rather than only its busiest.
};
inline auto fields(ReadRequest& x) {
  return std::tie(x.elf, x.functions, x.isa, x.cpu_name, x.every_loop);
}

struct Reading {
  std::string listing;
  std::vector<InnerLoop> loops; // Function by function, and of each the busiest first.
};
inline auto fields(Reading& x) {
  return std::tie(x.listing, x.loops);
}

// Only a builder links this. Throws WorkError.
[[nodiscard]] Reading read_code(const ReadRequest& request);

} // namespace ridgeline::codegen
