#include "core/compiler/codegen/llvm/machine_code/jobs.h"

#include <algorithm>
#include <map>

namespace ridgeline::codegen {
namespace {

bool has_any(const std::string& mnemonic, std::initializer_list<const char*> parts) {
  return std::ranges::any_of(parts,
                             [&](const char* part) { return mnemonic.find(part) != std::string::npos; });
}

bool only_moves(const Instruction& instruction) {
  return !instruction.mnemonic.starts_with("cmov") &&
         has_any(instruction.mnemonic,
                 {"mov", "broadcast", "insert", "extract", "pinsr", "pextr", "gather", "scatter", "prefetch",
                  "shuf", "perm", "unpck", "blend", "align", "push", "pop", "nop", "xchg", "zeroupper"});
}

// Marks each instruction whose result reaches a register that `needs` gives, in this iteration or a later
// one.
template <typename Needs>
std::vector<bool> backward_slice(const Code& body, Needs needs) {
  std::vector<bool> marked(body.size());
  std::set<unsigned> wanted;
  for (std::set<unsigned> carried;;) {
    for (std::size_t i = body.size(); i-- > 0;) {
      const Instruction& instruction = body[i];
      std::size_t given = 0;
      for (const unsigned reg : instruction.writes) {
        given += wanted.erase(reg);
      }
      if (given > 0 && !instruction.calls) {
        marked[i] = true;
        wanted.insert(instruction.reads.begin(), instruction.reads.end());
      }
      const Registers own = needs(instruction);
      wanted.insert(own.begin(), own.end());
    }
    if (std::ranges::includes(carried, wanted)) {
      return marked;
    }
    carried.insert(wanted.begin(), wanted.end());
  }
}

} // namespace

std::vector<Job> jobs_of(const Code& body) {
  const std::vector<bool> addresses = backward_slice(body, [](const Instruction& instruction) {
    return instruction.loads || instruction.stores ? instruction.addresses : Registers();
  });
  const std::vector<bool> control = backward_slice(body, [](const Instruction& instruction) {
    return instruction.branches ? instruction.reads : Registers();
  });
  std::vector<Job> jobs;
  for (std::size_t i = 0; i < body.size(); ++i) {
    const Instruction& instruction = body[i];
    const bool is_memory = instruction.loads || instruction.stores;
    // A gather also clears its mask, and the data that a branch tests is still the loop's work.
    const bool is_scalar = instruction.vector_bytes == 0;
    jobs.push_back(addresses[i] && (is_scalar || !is_memory)           ? Job::address
                   : instruction.branches || (control[i] && is_scalar) ? Job::control
                   : !only_moves(instruction)                          ? Job::arithmetic
                   : is_memory                                         ? Job::memory
                                                                       : Job::move);
  }
  return jobs;
}

double flops_of(const Instruction& instruction) {
  const std::string& name = instruction.mnemonic;
  const double each = has_any(name, {"dpbf16"})                                           ? 4
                      : has_any(name, {"madd", "msub"})                                   ? 2
                      : has_any(name, {"add", "sub", "mul", "div", "max", "min", "sqrt"}) ? 1
                                                                                          : 0;
  const int lanes = name.starts_with('p') || name.starts_with("vp") ? 0
                    : name.ends_with("ss") || name.ends_with("sd")  ? 1
                    : name.ends_with("ph")                          ? instruction.vector_bytes / 2
                    : name.ends_with("ps")                          ? instruction.vector_bytes / 4
                    : name.ends_with("pd")                          ? instruction.vector_bytes / 8
                                                                    : 0;
  return each * lanes;
}

int bytes_of(const Instruction& instruction) {
  if (has_any(instruction.text, {"prefetch", "[rip"})) {
    return 0;
  }
  int bytes = 1;
  for (const char* size : {" byte ptr", " word ptr", " dword ptr", " qword ptr", " xmmword ptr",
                           " ymmword ptr", " zmmword ptr"}) {
    if (has_any(instruction.text, {size})) {
      return bytes * (int{instruction.loads} + int{instruction.stores});
    }
    bytes *= 2;
  }
  return 0;
}

bool divides(const Instruction& instruction) {
  return has_any(instruction.mnemonic, {"div", "sqrt"}) && !has_any(instruction.mnemonic, {"rsqrt"});
}

std::set<std::string> operations_of(const Code& body, const std::vector<Job>& jobs) {
  std::set<std::string> found;
  for (std::size_t i = 0; i < body.size(); ++i) {
    const Instruction& instruction = body[i];
    const auto does = [&](std::initializer_list<const char*> parts) {
      return jobs[i] == Job::arithmetic && has_any(instruction.mnemonic, parts);
    };
    for (const auto& [name, is_done] : {std::pair("add", does({"add", "sub", "dp"})),
                                        {"mul", does({"mul", "madd", "msub", "dp"})},
                                        {"div", does({"div"})},
                                        {"sqrt", does({"sqrt"})},
                                        {"max", does({"max", "min"})},
                                        {"call", instruction.calls},
                                        {"store", instruction.stores && !instruction.on_stack}}) {
      if (is_done) {
        found.insert(name);
      }
    }
  }
  return found;
}

int pass_bytes_of(const Code& body) {
  int stored = 0;
  std::map<Registers, int> loaded; // The operands of one array have their registers in common.
  for (const Instruction& instruction : body) {
    const int bytes = instruction.on_stack ? 0 : bytes_of(instruction);
    if (instruction.stores) {
      stored += instruction.loads ? bytes / 2 : bytes;
    } else {
      loaded[instruction.addresses] += bytes;
    }
  }
  int widest = 0;
  for (const auto& [registers, bytes] : loaded) {
    widest = std::max(widest, bytes);
  }
  return stored > 0 ? stored : widest;
}

int count_accumulators(const Code& body, const std::vector<Job>& jobs) {
  std::set<unsigned> written;
  std::set<unsigned> incoming;
  std::set<unsigned> results;
  for (std::size_t i = 0; i < body.size(); ++i) {
    std::ranges::copy_if(body[i].reads, std::inserter(incoming, incoming.end()),
                         [&](unsigned reg) { return !written.contains(reg); });
    for (const unsigned reg : body[i].vector_writes) {
      written.insert(reg);
      if (jobs[i] == Job::arithmetic || jobs[i] == Job::move) {
        results.insert(reg);
      }
    }
  }
  return static_cast<int>(
      std::ranges::count_if(results, [&](unsigned reg) { return incoming.contains(reg); }));
}

} // namespace ridgeline::codegen
