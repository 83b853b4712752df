#include "core/export/code/defines.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/export/names.h"
#include "core/task/user_kernel/description.h"
#include "core/tuner/study/studied_task.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace ridgeline::exporting {
namespace {

using Macros = std::vector<std::pair<std::string, std::string>>;

store::Best chosen(store::Library& library, const store::Study& study, std::optional<std::int64_t> number) {
  if (!number && !study.best) {
    throw InputError(fmt::format("study {} has no ok trial, so it has no config to export", study.id));
  }
  if (!number) {
    return *study.best;
  }
  const std::vector<Trial> found = library.trials(study.id, *number - 1, 1);
  if (found.empty()) {
    throw InputError(fmt::format("study {} has no trial {}; it has {}", study.id, *number, study.trials));
  }
  return {.trial = *number, .config = found[0].config, .time_s = found[0].time_s};
}

// A study from before schema 4 may have no description left, but its best's source starts with the macros.
Macros macros_in_best(store::Library& library, const store::Study& study) {
  const std::optional<Artefact> best = library.artefact(study.id);
  const std::string source = best && best->unit ? best->unit->source : "";
  constexpr std::string_view define = "#define ";
  Macros macros;
  for (const std::string& line : split(source.substr(0, source.find("#line 1 ")), '\n')) {
    const std::size_t space = line.find(' ', define.size());
    if (!line.starts_with(define) || line.starts_with("#define RIDGELINE_") || space == std::string::npos) {
      continue;
    }
    if (const std::string name = line.substr(define.size(), space - define.size());
        std::ranges::count(study.knobs, name, &Knob::name) == 0) {
      macros.emplace_back(name, line.substr(space + 1));
    }
  }
  return macros;
}

Macros description_macros(store::Library& library, const store::Study& study) {
  if (study.kind() != store::Kind::user_kernel && study.kind() != store::Kind::sweep) {
    return {};
  }
  try {
    const auto kernel = study::studied_task(library, study).kernel();
    return kernel && kernel->fingerprint == study.fingerprint ? kernel->macros
                                                              : macros_in_best(library, study);
  } catch (const InputError&) {
    return macros_in_best(library, study);
  }
}

} // namespace

std::string defines_text(store::Library& library, const Order& order) {
  const store::Study study = library.study(order.study);
  const store::Best best = chosen(library, study, order.trial);
  std::string text = fmt::format("/* {} on {} */\n/* Trial {} of Ridgeline's study {}{} */\n#pragma once\n\n",
                                 comment_text(study.title), comment_text(study.device_model), best.trial,
                                 study.id, best.time_s > 0 ? ": " + format_time(best.time_s) : "");
  for (std::size_t i = 0; i < study.knobs.size(); ++i) {
    // A generated kernel's lighter stages have knobs such as S.vector.
    std::string name = study.knobs[i].name;
    std::ranges::replace(name, '.', '_');
    const Value& value = study.knobs[i].values.at(best.config.at(i));
    check_macro(name, value, {fmt::format("study {}, knob {}", study.id, i + 1), name});
    text += fmt::format("#define {} {}\n", name, source_text(value));
  }
  const char* heading = "\n/* The description's own macros. */\n";
  for (const auto& [name, value] : description_macros(library, study)) {
    text += fmt::format("{}#define {} {}\n", std::exchange(heading, ""), name, value);
  }
  return text;
}

} // namespace ridgeline::exporting
