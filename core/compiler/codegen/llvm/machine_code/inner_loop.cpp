#include "core/compiler/codegen/llvm/machine_code/inner_loop.h"

#include "core/base/error.h"
#include "core/compiler/codegen/llvm/machine_code/distinct_loops.h"
#include "core/compiler/codegen/llvm/machine_code/find_loops.h"
#include "core/compiler/codegen/llvm/machine_code/jobs.h"
#include "core/compiler/codegen/llvm/machine_code/pipeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>

namespace ridgeline::codegen {
namespace {

// From the store of a vector, through its load and one multiply-add, to its next store, on recent cores. MCA
// does not follow values through memory.
constexpr double spilled_sum_cycles = 11;
// Of one function. Each takes MCA some tens of milliseconds.
constexpr std::size_t max_loops = 16;

bool is_vector_spill(const Instruction& instruction) {
  return instruction.slot && instruction.vector_bytes > 0;
}

// Independent multiply-adds on the widest registers, as the measured peak has them.
std::pair<Code, double> peak_loop(const std::string& isa) {
  if (isa == "avx512") {
    return {{{.bytes = "\x62\xf2\x75\x48\xb8\xc2"}}, 32}; // vfmadd231ps zmm0, zmm1, zmm2
  }
  if (isa == "avx2") {
    return {{{.bytes = "\xc4\xe2\x75\xb8\xc2"}}, 16}; // vfmadd231ps ymm0, ymm1, ymm2
  }
  return {{{.bytes = "\x0f\x59\xc1"}, {.bytes = "\x0f\x58\xd1"}}, 8}; // mulps xmm0, xmm1; addps xmm2, xmm1
}

double peak_flops_per_cycle(const std::string& isa, const std::string& cpu_name) {
  const auto [code, flops] = peak_loop(isa);
  const std::optional<Throughput> peak = simulate(code, cpu_name);
  return peak ? flops / peak->port_cycles : 0;
}

void count_spills(InnerLoop& loop, const Code& body) {
  std::map<std::int64_t, std::pair<int, int>> slots; // Stores and loads.
  for (const Instruction& instruction : body) {
    if (is_vector_spill(instruction)) {
      ++(instruction.stores ? slots[*instruction.slot].first : slots[*instruction.slot].second);
      ++(instruction.stores ? loop.spill_stores : loop.spill_loads);
    }
  }
  for (const auto& [slot, uses] : slots) {
    loop.cycles = std::max(loop.cycles, std::min(uses.first, uses.second) * spilled_sum_cycles);
  }
}

std::optional<InnerLoop> read_loop(const Code& body, const std::string& isa, const std::string& cpu_name) {
  const std::optional<Throughput> whole = simulate(body, cpu_name);
  if (!whole) {
    return std::nullopt;
  }
  const std::vector<Job> jobs = jobs_of(body);
  InnerLoop loop{.cpu_name = cpu_name,
                 .ports = whole->ports,
                 .cycles = whole->cycles,
                 .port_cycles = whole->port_cycles,
                 .pass_bytes = static_cast<double>(pass_bytes_of(body)),
                 .peak_flops_per_cycle = peak_flops_per_cycle(isa, cpu_name),
                 .accumulators = count_accumulators(body, jobs)};
  Code arithmetic;
  Code unspilled;
  Code with_memory;
  bool is_indirect = false;
  for (std::size_t i = 0; i < body.size(); ++i) {
    const Instruction& instruction = body[i];
    loop.lines.push_back({instruction.text, jobs[i], is_vector_spill(instruction)});
    is_indirect = is_indirect || (jobs[i] == Job::address && instruction.loads && !instruction.slot);
    loop.calls += instruction.calls ? 1 : 0;
    if (jobs[i] == Job::arithmetic && !instruction.calls) {
      arithmetic.push_back(instruction);
      loop.flops += flops_of(instruction);
      const std::string& name = instruction.mnemonic;
      const bool is_packed = name.starts_with('p') || name.starts_with("vp");
      const bool is_scalar = !is_packed && (name.ends_with("ss") || name.ends_with("sd"));
      loop.vector_bytes = std::max(loop.vector_bytes, is_scalar ? 0 : instruction.vector_bytes);
    }
    if (jobs[i] == Job::arithmetic || jobs[i] == Job::memory) {
      with_memory.push_back(instruction);
      loop.bytes += instruction.slot ? 0 : bytes_of(instruction);
    }
    if (jobs[i] == Job::arithmetic || !is_vector_spill(instruction)) {
      unspilled.push_back(instruction);
    }
  }
  loop.bytes = is_indirect ? 0 : loop.bytes;
  loop.arithmetic_cycles = simulate(arithmetic, cpu_name).value_or(*whole).port_cycles;
  loop.memory_cycles = simulate(with_memory, cpu_name).value_or(*whole).port_cycles;
  Code divisions;
  std::ranges::copy_if(body, std::back_inserter(divisions), divides);
  loop.divide_cycles = simulate(divisions, cpu_name).value_or(Throughput()).port_cycles;
  loop.unspilled_cycles = unspilled.size() == body.size()
                              ? loop.cycles
                              : simulate(unspilled, cpu_name).value_or(*whole).port_cycles;
  count_spills(loop, body);
  return loop;
}

std::string listing_of(const std::vector<Function>& functions) {
  std::string text;
  for (const Function& function : functions) {
    text += fmt::format("{}{}:\n", text.empty() ? "" : "\n", function.name);
    for (const Instruction& instruction : function.code) {
      text += fmt::format("  {:#06x}  {}\n", instruction.address, instruction.text);
    }
  }
  return text;
}

// With the first model that knows all its instructions.
InnerLoop model_loop(const Code& body, const ReadRequest& request) {
  std::vector<std::string> models{request.isa == "avx512" ? "skylake-avx512" : "skylake", "sapphirerapids",
                                  "x86-64"};
  const std::string named = request.cpu_name == "native" ? host_cpu() : request.cpu_name;
  // LLVM calls a CPU that is newer than itself by one of these names, whose model is from 2011.
  if (!named.empty() && named != "generic" && !named.starts_with("x86-64")) {
    models.insert(models.begin(), named);
  }
  for (const std::string& model : models) {
    if (std::optional<InnerLoop> loop = read_loop(body, request.isa, model)) {
      return std::move(*loop);
    }
  }
  throw WorkError("LLVM MCA has no model that knows every instruction of an inner loop");
}

std::vector<FoundLoop> find_loops(const std::vector<Function>& functions, const std::string& elf) {
  std::vector<FoundLoop> loops;
  std::vector<std::uint64_t> branches;
  for (const Function& function : functions) {
    for (auto& [body, depth] : innermost_loops(function.code)) {
      // Every loop has a branch, though its last instruction may fall through to its first.
      const auto last = std::find_if(body.rbegin(), body.rend(), std::mem_fn(&Instruction::branches));
      branches.push_back(last != body.rend() ? last->address : body.back().address);
      loops.push_back({std::move(body), depth});
    }
  }
  std::vector<SourcePlace> places = source_places(elf, branches);
  for (std::size_t i = 0; i < loops.size(); ++i) {
    loops[i].place = std::move(places[i]);
  }
  return loops;
}

} // namespace

Reading read_code(const ReadRequest& request) {
  Reading reading;
  for (const std::string& name : request.functions) {
    const std::vector<Function> functions = decode_functions(request.elf, name);
    reading.listing += listing_of(functions);
    std::vector<FoundLoop> found = distinct_loops(find_loops(functions, request.elf));
    found.resize(std::min(found.size(), request.every_loop ? max_loops : 1));
    for (const FoundLoop& each : found) {
      InnerLoop& loop = reading.loops.emplace_back(model_loop(each.body, request));
      loop.function = name;
      loop.address = each.body.front().address;
      loop.depth = each.depth;
      loop.source_line = each.place.line;
    }
  }
  return reading;
}

} // namespace ridgeline::codegen
