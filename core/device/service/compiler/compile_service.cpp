// The compiler worker: builds source text in CUDA, OpenCL, C and C++, and tells which GPUs there are.
#include "core/base/text.h"
#include "core/device/backend/cpu/machine.h"
#include "core/device/backend/cuda/architecture.h"
#include "core/device/backend/cuda/cuda.h"
#include "core/device/backend/cuda/nvrtc.h"
#include "core/device/backend/opencl/opencl.h"
#include "core/device/measure/workers/device_lock.h"
#include "core/device/measure/workers/toolchain.h"
#include "core/device/service/compiler/build_cache.h"
#include "core/device/service/compiler/host_compiler.h"
#include "core/device/service/open_gpu.h"
#include "core/device/service/serve.h"
#include "core/task/user_kernel/headers.h"

#include <fmt/core.h>

#include <algorithm>
#include <shared_mutex>

namespace ridgeline::measure {
namespace {

// Over all launches: the most of each resource, and the least occupancy.
std::map<std::string, double> metrics_of(const Unit& unit, const gpu::Binary& binary, const Gpu& gpu) {
  std::map<std::string, double> metrics;
  const auto raise = [&](const char* name, std::int64_t value) {
    if (value >= 0) {
      metrics[name] = std::max(metrics[name], static_cast<double>(value));
    }
  };
  for (std::size_t i = 0; i < binary.resources.size(); ++i) {
    const Launch& launch = unit.launches[i];
    const gpu::Resources& used = binary.resources[i];
    raise("blocks", volume(launch.grid));
    raise("registers", used.registers);
    raise("spill_bytes", used.spill_bytes);
    raise("shared_bytes", used.shared_bytes < 0 ? -1 : used.shared_bytes + launch.shared_bytes);
    if (used.registers > 0) {
      double& minimum = metrics.try_emplace("occupancy", 1).first->second;
      minimum = std::min(minimum, cuda::occupancy(gpu.architecture, launch, used));
    }
  }
  return metrics;
}

// Null for a C kernel that this machine runs itself.
const Isa* other_cpu(const BuildRequest& request) {
  if (request.extensions && !request.extensions->empty() &&
      request.extensions->front().starts_with(request.target.isa + "_")) {
    return &find_isa(request.extensions->front());
  }
  const Isa& isa = find_isa(request.target.isa);
  return request.extensions || is_foreign(isa) ? &isa : nullptr;
}

// See BuildCache::key_of.
std::optional<std::string> system_headers(const BuildRequest& request) {
  const Unit& unit = request.unit;
  if (unit.language == Language::opencl) {
    return std::nullopt; // No call tells where a driver looks.
  }
  if (unit.language == Language::cuda) {
    std::vector<std::string> flags = unit.flags;
    std::ranges::copy(cuda::include_flags(), std::back_inserter(flags));
    return included_headers(unit.source, flags).content;
  }
  try {
    return preprocess_for_cpu(unit, other_cpu(request));
  } catch (const gpu::BuildError&) {
    return std::nullopt; // The build reports it.
  }
}

class CompileService {
public:
  BuildReply build(const BuildRequest& request) {
    std::optional<std::shared_lock<DeviceLock>> turn;
    if (request.takes_turns) {
      turn.emplace(turns_);
    }
    const double start_s = now_s();
    const Timeout timeout(request.timeout_s);
    BuildReply reply{.artefact = {.isa = request.target.isa, .unit = request.unit}};
    try {
      gpu::Binary binary = request.unit.copy ? gpu::Binary() : cached(request);
      if (const std::optional<Gpu>& gpu = request.target.gpu) {
        reply.metrics = metrics_of(request.unit, binary, *gpu);
        if (const auto fault = gpu::limit_fault(request.unit, *gpu, binary.resources)) {
          throw OverLimit(*fault);
        }
        reply.artefact.image = wire::encode(GpuImage{request.unit, std::move(binary)});
      } else {
        reply.artefact.image = std::move(binary.code);
      }
    } catch (const OverLimit& error) {
      reply.status = Status::invalid;
      reply.log = error.what();
    } catch (const gpu::BuildError& error) {
      const std::string log = error.what();
      const bool placed =
          request.place.empty() || split(log, '\n').front().find("error") != std::string::npos;
      reply.status = Status::build_error;
      reply.log = placed ? log : request.place + ": error: " + log;
    }
    reply.build_s = now_s() - start_s;
    return reply;
  }

private:
  gpu::Context& context(const BuildRequest& request) {
    if (!context_) {
      context_ = open_gpu(request.device);
    }
    return *context_;
  }

  std::string compiler_name(const BuildRequest& request) {
    switch (request.unit.language) {
    case Language::cuda:
      return fmt::format("{} {} {}", cuda::compiler_name(), request.target.isa, join(request.constants, ","));
    case Language::opencl:
      return context(request).gpu_info().driver + " " + context(request).gpu_info().model;
    default:
      if (const Isa* isa = other_cpu(request)) {
        return host_compiler_name(request.unit.language, isa) + isa->flags;
      }
      return host_compiler_name(request.unit.language) + cpu::model_name() + " " +
             cpu::supported_isas().front();
    }
  }

  gpu::Binary compile(const BuildRequest& request) {
    const Unit& unit = request.unit;
    if (unit.language == Language::cuda) {
      return cuda::compile(unit, request.target.gpu->architecture, request.constants);
    }
    if (unit.language != Language::opencl) {
      return {.code = compile_for_cpu(unit, other_cpu(request))};
    }
    return request.rehearsal_bytes > 0
               ? opencl::compile_and_rehearse(context(request), unit, request.rehearsal_bytes)
               : context(request).compile(unit);
  }

  gpu::Binary cached(const BuildRequest& request) {
    const std::optional<std::string> key =
        cache_.key_of(compiler_name(request), request.unit, [&] { return system_headers(request); });
    if (const auto kept = key ? cache_.find(*key) : std::nullopt) {
      return wire::decode<gpu::Binary>(*kept);
    }
    gpu::Binary binary = compile(request);
    if (key) {
      cache_.keep(*key, wire::encode(binary));
    }
    return binary;
  }

  DeviceLock turns_{"cpu"};
  BuildCache cache_;
  std::unique_ptr<gpu::Context> context_;
};

SurveyReply survey(std::string_view kind) {
  try {
    return {.gpus = kind == "cuda" ? cuda::list_gpus() : opencl::list_gpus(),
            .reason = "Its driver finds no device.",
            .remedy = "Check that the GPU is seated, and visible to this process."};
  } catch (const gpu::Unavailable& error) {
    return {.reason = error.reason, .remedy = error.remedy};
  }
}

} // namespace

int serve_compiles() {
  std::optional<CompileService> service;
  return serve([&](Verb verb, std::string_view body) {
    if (verb == Verb::survey) {
      return wire::encode(survey(body));
    }
    if (verb == Verb::assemble) {
      const auto request = wire::decode<BuildRequest>(body);
      return cuda::compile_to_ptx(request.unit, request.target.gpu.value().architecture);
    }
    if (verb == Verb::architectures) {
      return wire::encode(cuda::known_architectures());
    }
    return wire::encode((service ? *service : service.emplace()).build(wire::decode<BuildRequest>(body)));
  });
}

} // namespace ridgeline::measure
