#include "core/compiler/codegen/llvm/machine_code/pipeline.h"

#include "core/compiler/codegen/llvm/machine_code/x86_tables.h"

#include <llvm/MCA/Context.h>
#include <llvm/MCA/HWEventListener.h>
#include <llvm/MCA/InstrBuilder.h>
#if LLVM_VERSION_MAJOR >= 17
#include <llvm/TargetParser/Host.h>
#else
#include <llvm/Support/Host.h>
#endif

#include <algorithm>
#include <map>

namespace ridgeline::codegen {
namespace {

namespace mca = llvm::mca;

// Enough to fill the largest reorder buffer several times.
constexpr std::size_t simulated_instructions = 8000;
constexpr std::size_t min_iterations = 8;
// A guess at a short function of libm.
[[maybe_unused]] constexpr unsigned call_cycles = 20;

class Watcher : public mca::HWEventListener {
public:
  using mca::HWEventListener::onEvent;

  explicit Watcher(std::size_t body_size) : body_size_(body_size) {}

  void onCycleEnd() override { ++cycle_; }

  void onEvent(const mca::HWInstructionEvent& event) override {
    if (event.Type == mca::HWInstructionEvent::Retired && (event.IR.getSourceIndex() + 1) % body_size_ == 0) {
      ends.push_back(cycle_);
    } else if (event.Type == mca::HWInstructionEvent::Issued) {
      for (const auto& [unit, cycles] :
           static_cast<const mca::HWInstructionIssuedEvent&>(event).UsedResources) {
        busy[unit.first] += static_cast<double>(cycles.getNumerator()) / cycles.getDenominator();
      }
    }
  }

  std::vector<double> ends;             // The cycle in which each iteration retired.
  std::map<std::uint64_t, double> busy; // Cycles, by the number of the model's resource.

private:
  std::size_t body_size_;
  double cycle_ = 0;
};

// Empty at an error, which is all that a caller can use.
template <typename T>
std::optional<T> value_of(llvm::Expected<T> result) {
  if (!result) {
    llvm::consumeError(result.takeError());
    return std::nullopt;
  }
  return std::move(*result);
}

// The opcode to simulate in place of one that LLVM's models are known to cost wrongly.
unsigned stand_in_for(unsigned opcode, const X86Tables& x86, const std::string& cpu_name) {
  static const std::map<std::string, unsigned> by_name = [&] {
    std::map<std::string, unsigned> all;
    for (unsigned each = 0; each < x86.opcodes->getNumOpcodes(); ++each) {
      all[x86.opcodes->getName(each).str()] = each;
    }
    return all;
  }();
  std::string name = x86.opcodes->getName(opcode).str();
  const auto prefer = [&](const std::string& other) { name = by_name.contains(other) ? other : name; };
  // A broadcast from memory is only a load, but the Zen models also charge it to an arithmetic pipe.
  for (const std::string_view lead : {"VBROADCASTSS", "VBROADCASTSD", "VPBROADCASTD", "VPBROADCASTQ"}) {
    if (name.starts_with(lead) && name.ends_with("rm")) {
      prefer("VMOVUPS" + name.substr(lead.size()));
    }
  }
  // On Zen these run as a multiply-add does, and the models have only a placeholder's figures for them.
  for (const std::string_view dot : {"VPDPBUSD", "VPDPWSSD", "VDPBF16PS"}) {
    if (cpu_name.starts_with("znver") && name.starts_with(dot)) {
      prefer("VFMADD231PS" + name.substr(dot.size()));
    }
  }
  // LLVM lends Zen 5 the model of Zen 4, which runs 512 bits as two halves. Zen 5 runs them whole.
  if (const std::size_t at = name.rfind('Z'); cpu_name == "znver5" && at != std::string::npos) {
    prefer(std::string(name).insert(at + 1, "256"));
  }
  return by_name.at(name);
}

} // namespace

std::optional<Throughput> simulate(const Code& body, const std::string& cpu_name) {
  const X86Tables x86(cpu_name);
  const llvm::MCSchedModel& model = x86.subtarget->getSchedModel();
  if (!x86.subtarget->isCPUStringValid(cpu_name) || !model.hasInstrSchedModel() || !model.isOutOfOrder()) {
    return std::nullopt;
  }
  if (body.empty()) {
    return Throughput();
  }
#if LLVM_VERSION_MAJOR >= 16
  const mca::InstrumentManager instruments(*x86.subtarget, *x86.opcodes);
#endif
  mca::InstrBuilder builder(*x86.subtarget, *x86.opcodes, *x86.registers, x86.analysis.get()
#if LLVM_VERSION_MAJOR >= 16
                                                                              ,
                            instruments
#endif
#if LLVM_VERSION_MAJOR >= 19
                            ,
                            call_cycles
#endif
  );
  std::vector<llvm::MCInst> decoded(body.size());
  std::vector<std::unique_ptr<mca::Instruction>> lowered;
  double operations = 0;
  for (std::size_t i = 0; i < body.size(); ++i) {
    x86.decode(decoded[i], body[i].bytes, body[i].address);
    decoded[i].setOpcode(stand_in_for(decoded[i].getOpcode(), x86, cpu_name));
#if LLVM_VERSION_MAJOR >= 16
    auto made = value_of(builder.createInstruction(decoded[i], {}));
#else
    auto made = value_of(builder.createInstruction(decoded[i]));
#endif
    if (!made) {
      return std::nullopt;
    }
    operations += lowered.emplace_back(std::move(*made))->getNumMicroOps();
  }

  const std::size_t iterations = std::max(min_iterations, simulated_instructions / body.size());
  mca::CircularSourceMgr source(lowered, iterations);
  mca::CustomBehaviour behaviour(*x86.subtarget, source, *x86.opcodes);
  mca::Context context(*x86.registers, *x86.subtarget);
  const auto pipeline =
      context.createDefaultPipeline({0, 0, 0, 0, 0, 0, /*NoAlias=*/true}, source, behaviour);
  Watcher watcher(body.size());
  pipeline->addEventListener(&watcher);
  if (!value_of(pipeline->run()) || watcher.ends.size() != iterations) {
    return std::nullopt;
  }

  // The first iterations fill the pipeline, and the last have it to themselves.
  const std::size_t first = iterations / 4;
  const std::size_t last = iterations - 1 - first;
  Throughput result{.cycles = (watcher.ends[last] - watcher.ends[first]) / static_cast<double>(last - first),
                    .ports = {{"dispatch", operations / model.IssueWidth}}};
  for (const auto& [number, cycles] : watcher.busy) {
    const llvm::MCProcResourceDesc& resource = *model.getProcResource(number);
    result.ports.push_back({resource.Name, cycles / resource.NumUnits / static_cast<double>(iterations)});
  }
  std::ranges::stable_sort(result.ports, std::greater(), &Port::cycles);
  result.port_cycles = result.ports.front().cycles;
  result.cycles = std::max(result.cycles, result.port_cycles);
  return result;
}

std::string host_cpu() {
  return llvm::sys::getHostCPUName().str();
}

} // namespace ridgeline::codegen
