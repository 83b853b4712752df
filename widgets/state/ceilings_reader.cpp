#include "widgets/state/ceilings_reader.h"

#include "widgets/state/workspace.h"

namespace ridgeline::widgets {

void CeilingsReader::read_if_needed() {
  const store::Study& study = workspace_.selection().study();
  if (analysis::may_be_memory_bound(study) && !std::exchange(has_asked_, true)) {
    job_.run([study, stop = stop_.get_token()] { return analysis::ceilings_for(study, false, stop); },
             [this](const analysis::Ceilings& ceilings) {
               workspace_.selection().set_ceilings(ceilings);
               Q_EMIT workspace_.study_changed();
             },
             workspace_.report());
  }
}

void CeilingsReader::reset() {
  has_asked_ = false;
  std::exchange(stop_, {}).request_stop();
  job_.cancel();
}

} // namespace ridgeline::widgets
