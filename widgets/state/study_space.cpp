#include "widgets/state/study_space.h"

#include "core/base/error.h"
#include "core/measure/devices.h"

namespace ridgeline::widgets {

std::shared_ptr<const Space> space_of(const store::Study& study) {
  auto space =
      std::make_shared<const Space>(measure::make_problem(parse_task_text(study.task), study.target).space);
  if (study.generator != measure::generator_version() ||
      !std::ranges::equal(space->knobs(), study.knobs, {}, &Knob::values, &Knob::values)) {
    throw InputError("another version of the code generator made this study, so it can take no more trials; "
                     "start a new one");
  }
  return space;
}

} // namespace ridgeline::widgets
