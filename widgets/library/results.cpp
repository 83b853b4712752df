#include "widgets/library/results.h"

#include "core/results/staleness.h"
#include "core/tuner/study/study.h"
#include "core/tuner/study/sweep.h"
#include "widgets/state/study_facts.h"

#include <algorithm>

namespace ridgeline::widgets {

std::vector<ResultRow> read_results(const std::filesystem::path& library) {
  std::vector<store::Study> studies = store::Library(library).outlines();
  // A sweep has a grid rather than a best.
  std::erase_if(studies, [](const store::Study& study) { return study.kind() == store::Kind::sweep; });
  results::Staleness staleness;
  std::vector<ResultRow> rows;
  for (const std::vector<std::size_t>& rivals : study::ranked_rivals(studies)) {
    ResultRow& row = rows.emplace_back();
    for (const std::size_t position : rivals) {
      row.studies.push_back(std::move(studies[position]));
    }
    row.facets = results::facets_of(row.best());
    row.stale = staleness.cause(row.best());
  }
  std::ranges::reverse(rows);
  return rows;
}

std::string device_text(const store::Study& study) {
  if (study.recorded) {
    return study.device_model.empty() ? "not named" : study.device_model;
  }
  return study.device + ", " +
         (study.device == "cpu" ? count_of(study.target.threads, "thread") + ", " + study.target.isa
                                : study.device_model) +
         (study.accuracy == "fast" ? ", fast" : "");
}

} // namespace ridgeline::widgets
