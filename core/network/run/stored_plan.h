// A network's execution plan in the library, among its study's files: the plan as JSON, each kernel's code,
// and the constants that were computed from the model's. Weights that lie in the model's files as they are
// stay there, and are found by their content.
#pragma once

#include "core/network/importers/models.h"
#include "core/network/run/execution_plan.h"

#include <set>

namespace ridgeline::network {

class PlanWriter {
public:
  // The library and the network must outlive it.
  PlanWriter(store::Library& library, store::StudyId id, const Network& network);

  // Replaces the study's plan, and writes only what is new.
  void store(const ExecutionPlan& plan);

private:
  store::Library& library_;
  store::StudyId id_;
  std::set<const std::string*> file_weights_;
  std::map<const std::string*, std::string> names_; // Of the constants, which take long to hash.
};

// Empty if the study has none. `model_weights` is called if the plan needs them. Throws InputError if the
// plan is damaged or from a newer release.
[[nodiscard]] std::optional<ExecutionPlan>
stored_plan(store::Library& library, store::StudyId id,
            const std::function<importers::FileWeights()>& model_weights);

} // namespace ridgeline::network
