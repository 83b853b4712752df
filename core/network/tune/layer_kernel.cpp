#include "core/network/tune/layer_kernel.h"

#include "core/base/parallel.h"
#include "core/device/measure/shipping.h"
#include "core/device/measure/workers/builder.h"
#include "core/network/lower/gpu_data_movement.h"
#include "core/tuner/study/study.h"
#include "core/tuner/study/transfer/fitted.h"

#include <algorithm>
#include <atomic>
#include <thread>

namespace ridgeline::network {
namespace {

constexpr int max_jobs = 8;

class Build {
public:
  Build(LayerKernel& kernel, const measure::DeviceInfo& device, const TimingOptions& timing,
        const std::stop_token& stop, Checking checking)
      : kernel_(kernel), device_(device), timing_(timing), checking_(checking), target_(device.target),
        limit_{stop},
        request_{.target = device.target, .timeout_s = timing.build_timeout_s, .device = device.name} {}

  Code run() {
    if (kernel_.option->kind != Option::Kind::task) {
      return target_.gpu ? code_of(move_unit(*kernel_.option, generated_language(target_.gpu->api))) : Code();
    }
    if (kernel_.stored) {
      return code_of(*std::exchange(kernel_.stored, std::nullopt));
    }
    const Task task = parse_task_text(kernel_.option->task);
    const measure::Problem problem = measure::make_problem(task, target_);
    const std::vector<Knob>& knobs = problem.space.knobs();
    std::string fault = "every config that the machine model offers has failed";
    for (const Config& config :
         kernel_.config.empty()
             ? problem.prior.seed_configs
             : std::vector<Config>{kernel_.is_carried ? study::fitted(kernel_.config, problem)
                                                      : study::parse_config(problem, kernel_.config)}) {
      if (!kernel_.study && std::ranges::count(kernel_.ruled_out, to_string(knobs, config)) > 0) {
        continue;
      }
      try {
        Code code = code_of(task, config);
        kernel_.config = to_string(knobs, config);
        return code;
      } catch (const WorkError& error) {
        fault = error.what();
      }
      if (measure::reached(limit_)) {
        break;
      }
    }
    throw WorkError(fault);
  }

private:
  static Artefact checked(const std::optional<measure::Outcome>& outcome) {
    if (!outcome || !outcome->artefact) {
      throw WorkError(outcome ? outcome->trial.log : "its build was stopped");
    }
    return *outcome->artefact;
  }

  Code code_of(const Task& task, const Config& config) {
    request_.task = task.text;
    const std::optional<measure::Recipe> recipe = measure::recipe_of(task, target_);
    const Artefact artefact = recipe ? Artefact{.unit = recipe->unit(config)}
                                     : checked(measure::Builder(request_).build(config, limit_));
    if (checking_ == Checking::yes) {
      const std::optional<Trial> trial = measure::check_artefact(task, device_, artefact, timing_);
      // A carried config has passed its check on that device, with other code around it.
      if (trial ? trial->status != Status::ok : !kernel_.is_carried) {
        throw WorkError(trial ? trial->log
                              : "it is untuned, and can be checked only on " + device_.name +
                                    "; export it there, or resume the study");
      }
    }
    return code_of(artefact);
  }

  Code code_of(const Artefact& artefact) {
    if (artefact.unit) {
      return code_of(*artefact.unit);
    }
    return {.isa = artefact.isa, .object = artefact.object, .image = artefact.image};
  }

  Code code_of(const Unit& unit) {
    Code code{.isa = target_.isa,
              .image = unit.source,
              .launches = unit.launches,
              .scratch_bytes = unit.scratch_bytes,
              .status = unit.status.value_or(-1)};
    // An OpenCL driver builds the source itself, when the network is opened.
    if (unit.language == Language::cuda) {
      const Artefact built =
          checked(measure::Builder(request_, measure::Recipe{.may_launch = false}).build_unit(unit, limit_));
      const gpu::Binary binary = measure::wire::decode<measure::GpuImage>(built.image).binary;
      code.image = binary.code;
      for (std::size_t i = 0; i < code.launches.size(); ++i) {
        code.launches[i].kernel = binary.symbols.at(i);
      }
    }
    return code;
  }

  LayerKernel& kernel_;
  const measure::DeviceInfo& device_;
  TimingOptions timing_;
  Checking checking_;
  Target target_;
  measure::Limit limit_;
  measure::BuildRequest request_;
};

} // namespace

std::optional<LayerKernel> best_kernel(store::Library& library, const store::Study& study,
                                       const Option& option, Accuracy accuracy) {
  std::optional<Artefact> artefact = study.best ? library.artefact(study.id) : std::nullopt;
  if (!artefact) {
    return std::nullopt;
  }
  LayerKernel kernel{
      .option = &option, .study = study.id, .config = to_string(study.knobs, study.best->config)};
  kernel.is_carried =
      accuracy != Accuracy::fast && measure::breaks_accuracy_rule(parse_task_text(study.task), study.target,
                                                                  study.generator, kernel.config);
  kernel.stored = kernel.is_carried ? std::nullopt : std::move(artefact);
  return kernel;
}

std::vector<store::Study> studies_for(store::Library& library, const std::string& task,
                                      const measure::DeviceInfo& device) {
  std::vector<store::Study> studies = library.studies_of(task);
  std::erase_if(studies, [&](const store::Study& study) {
    return study.recorded || study.objective != "time" || study.device != device.name ||
           study.device_model != device.model || study.target.threads != device.target.threads ||
           study.target.isa != device.target.isa || study.target.accuracy > device.target.accuracy;
  });
  return studies;
}

void build_kernels(const std::vector<LayerKernel*>& kernels, const measure::DeviceInfo& device,
                   const TimingOptions& timing, const std::stop_token& stop, Checking checking) {
  parallel_for(std::ssize(kernels), std::min(measure::cpu_device().cores, max_jobs), [&](std::int64_t i) {
    LayerKernel& kernel = *kernels[i];
    try {
      if (!stop.stop_requested()) {
        kernel.code = kernel.vendor.empty() ? Build(kernel, device, timing, stop, checking).run() : Code();
      }
    } catch (const std::exception& error) {
      kernel.fault = stop.stop_requested() ? "" : error.what();
    }
  });
}

} // namespace ridgeline::network
