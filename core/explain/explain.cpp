#include "core/explain/explain.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/device/measure/code_reading.h"
#include "core/device/measure/devices.h"
#include "core/device/measure/single_build.h"
#include "core/explain/roofline.h"
#include "core/explain/words.h"
#include "core/export/kernel.h"
#include "core/task/user_kernel/restored_kernel.h"
#include "core/tuner/study/work.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::analysis {
namespace {

// "zmmword ptr [rax]" as "[rax]", which leaves room beside the marks.
std::string without_size(std::string text) {
  constexpr std::string_view mark = " ptr";
  if (const std::size_t end = text.find(mark); end != std::string::npos) {
    const std::size_t start = text.rfind(' ', end - 1);
    text.erase(start, end + mark.size() - start);
  }
  return text;
}

std::string place_of(const codegen::InnerLoop& loop, const std::vector<codegen::InnerLoop>& all,
                     const KernelWork& work, const StageWork& stage) {
  if (work.stages.size() > 1) {
    return "of stage " + stage.name;
  }
  const bool has_own_line = loop.source_line > 0 &&
                            std::ranges::count(all, loop.source_line, &codegen::InnerLoop::source_line) == 1;
  return all.size() == 1 ? ""
         : has_own_line  ? fmt::format("at line {}", loop.source_line)
                         : fmt::format("at {:#06x}", loop.address);
}

void read_machine_code(KernelCode& code, const store::Study& study, const KernelWork& work, std::string elf,
                       bool is_own) {
  if (study.target.isa == "neon") {
    code.gaps.emplace_back("the inner loop is read only from x86-64 code");
    return;
  }
  const bool is_here = study.device_model == measure::cpu_device().model;
  codegen::ReadRequest request{.elf = std::move(elf),
                               .isa = study.target.isa,
                               .cpu_name = is_here ? "native" : "",
                               .every_loop = is_own};
  std::ranges::transform(work.stages, std::back_inserter(request.functions), &StageWork::function);
  codegen::Reading reading = measure::read_machine_code(request);
  if (is_own) {
    code.listings.push_back({"asm", std::move(reading.listing)});
  }
  if (reading.loops.empty()) {
    code.gaps.emplace_back("the kernel's machine code has no loop");
    return;
  }
  std::vector<std::string> texts;
  for (const codegen::InnerLoop& loop : reading.loops) {
    const StageWork& stage = *std::ranges::find(work.stages, loop.function, &StageWork::function);
    code.loops.push_back({place_of(loop, reading.loops, work, stage), stage, loop});
    const std::string& place = code.loops.back().place;
    texts.push_back((place.empty() ? "" : "// Inner loop " + place + "\n") + marked_text(loop));
  }
  code.listings.push_back({"inner", join(texts, "\n")});
}

// Line tables change no instruction, and say where each loop is in the source.
Task with_line_tables(Task task) {
  SourceKernel kernel = *task.kernel();
  kernel.flags.emplace_back("-g1");
  task.body = std::make_shared<const SourceKernel>(std::move(kernel));
  return task;
}

void read_generated(KernelCode& code, store::Library& library, const store::Study& study,
                    const StaticAnalysis& static_analysis, const Trial& trial) {
  if (static_analysis.is_current()) {
    code.listings.push_back({"loops", static_analysis.nest_text(trial.config)});
    if (std::string passes = static_analysis.passes_text(trial.config); !passes.empty()) {
      code.listings.push_back({"passes", std::move(passes)});
    }
  } else {
    code.gaps.emplace_back(
        "another release's generator made this study, so its loops and bytes are not known");
  }
  Artefact artefact =
      exporting::find_kernel(library, {.study = study.id, .format = "asm", .trial = trial.number}).artefact;
  if (artefact.unit) {
    code.listings.push_back({"source", artefact.unit->source});
    if (artefact.unit->language == Language::cuda) {
      code.listings.push_back({"ptx", measure::ptx_of(*artefact.unit, study.target)});
    }
    return;
  }
  code.listings.push_back({"ir", artefact.source});
  code.listings.push_back({"asm", measure::assembly_of(artefact)});
  read_machine_code(code, study, static_analysis.work(trial.config), std::move(artefact.object), false);
}

void read_own(KernelCode& code, const store::Study& study, const StaticAnalysis& static_analysis,
              const Trial& trial) {
  const Task& task = static_analysis.task();
  code.listings.push_back({"source", task.kernel()->source});
  if (!static_analysis.is_current()) {
    code.gaps.emplace_back("the file has changed since this study, so its trials cannot be built again");
  } else if (trial.status == Status::build_error || trial.status == Status::build_timeout ||
             trial.status == Status::invalid || task.kernel()->copy) {
    return;
  } else if (const auto flag = unsafe_flag(*task.kernel());
             flag && task.kernel()->restored && !study.origin.empty() && !study.target.gpu) {
    // Looking at someone else's study must not run their programs.
    code.gaps.push_back(
        fmt::format("its source came with a merged library and has the flag {}, so it is not built", *flag));
  } else if (!study.target.gpu) {
    read_machine_code(code, study, static_analysis.work(trial.config),
                      measure::compile_library(with_line_tables(task), study.target, trial.config), true);
  } else if (task.kernel()->language == Language::cuda) {
    const Artefact artefact = measure::build_artefact(task, study.target, trial.config);
    code.listings.push_back({"ptx", measure::ptx_of(artefact.unit.value(), study.target)});
  }
}

} // namespace

std::vector<std::string> listing_kinds() {
  return {"loops", "passes", "source", "ir", "asm", "inner", "ptx"};
}

const std::string* KernelCode::find(const std::string& kind) const {
  const auto found = std::ranges::find(listings, kind, &Listing::kind);
  return found == listings.end() ? nullptr : &found->text;
}

std::string marked_text(const codegen::InnerLoop& loop) {
  std::string text;
  for (const codegen::LoopLine& line : loop.lines) {
    text += fmt::format("{:<16} {}{}\n", job_name(line.job), without_size(line.text),
                        line.spills ? "  // spill" : "");
  }
  return text;
}

KernelCode read_kernel(store::Library& library, const store::Study& study,
                       const StaticAnalysis& static_analysis, const Trial& trial) {
  KernelCode code;
  try {
    static_analysis.task().visit(
        [&](const tensor::Program&) { read_generated(code, library, study, static_analysis, trial); },
        [&](const SourceKernel&) { read_own(code, study, static_analysis, trial); }, [](const Recording&) {});
  } catch (const std::runtime_error& error) {
    code.gaps.push_back(split(error.what(), '\n').front());
  }
  return code;
}

Explanation explain(const store::Study& study, const StaticAnalysis& static_analysis, const Trial& trial,
                    KernelCode code, const Ceilings& ceilings, const Columns& trials) {
  Explanation result{.trial = trial, .code = std::move(code), .traffic = static_analysis.traffic(trial)};
  if (trial.status != Status::ok) {
    // With no time to weigh them by, all are shown.
    result.hot_loops = result.code.loops;
    result.sentence =
        fmt::format("It ended in {}, so it has no time to explain.", ridgeline::to_string(trial.status));
    return result;
  }
  if (study.best && study.best->trial == trial.number && study.best->raced) {
    result.trial.time_s = study.best->time_s;
    result.trial.ci_s = study.best->ci_s;
  }
  KernelWork work = static_analysis.work(trial.config);
  work.work_share = study::work_of(study, trial.config).share;
  result.hot_loops = hot_loops(result.code.loops, work, study, result.trial, ceilings);
  const Evidence evidence{study, result.trial, work, result.traffic, ceilings, result.hot_loops};
  result.finding = find_limit(evidence);
  result.advice = advise(static_analysis, evidence, result.finding, trials);
  result.sentence =
      result.finding.clause + (result.advice.clause.empty() ? "" : "; " + result.advice.clause) + ".";
  result.sentence += result.finding.remarks.empty() ? "" : " " + result.finding.remarks;
  result.work_share = work.work_share;
  if (result.work_share < 0.95) {
    result.sentence +=
        fmt::format(" Its algorithm does {}% of the plain formula's work, all of which GFLOPS count.",
                    format_number(100 * result.work_share));
  }
  return result;
}

std::vector<Need> needs_of(const store::Study& study, const Explanation& explanation,
                           const Ceilings& ceilings) {
  std::vector<Need> needs;
  if (explanation.trial.status != Status::ok) {
    return needs;
  }
  if (const auto peak = study.baseline.peak_gflops; peak && study.flops) {
    needs.push_back({"arithmetic", explanation.work_share * *study.flops / *peak * 1e-9, 0,
                     format_number(*peak) + " GFLOPS"});
  }
  if (explanation.finding.loop_s > 0) {
    needs.push_back(
        {explanation.hot_loops.size() > 1 ? "inner loops" : "inner loop", explanation.finding.loop_s});
  }
  for (const Level& level : explanation.traffic.levels) {
    const double rate = ceilings.bytes_per_s(level.name);
    // A level that served the bytes in the trial's time is faster than it was measured.
    const double time_s = level_time_s(level, ceilings);
    const std::string over = time_s > explanation.trial.time_s ? "≥" : "";
    needs.push_back({level.name, std::min(time_s, explanation.trial.time_s), level.bytes,
                     rate > 0 ? over + format_number(rate * 0x1p-30) + " GiB/s" : "", true});
  }
  return needs;
}

} // namespace ridgeline::analysis
