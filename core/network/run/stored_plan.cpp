#include "core/network/run/stored_plan.h"

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/library/store/unit_encoding.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

// NOLINTBEGIN: the names and the casts are the JSON library's.
namespace ridgeline {

static void to_json(nlohmann::json& json, Type type) {
  json = to_string(type);
}
static void from_json(const nlohmann::json& json, Type& type) {
  type = parse_type(json.get<std::string>()).value();
}

namespace network {

NLOHMANN_JSON_SERIALIZE_ENUM(ExecutionPlan::Step::Kind, {{ExecutionPlan::Step::Kind::kernel, "kernel"},
                                                         {ExecutionPlan::Step::Kind::vendor, "vendor"},
                                                         {ExecutionPlan::Step::Kind::concat, "concat"},
                                                         {ExecutionPlan::Step::Kind::alias, "alias"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Port, name, type, shape, is_batched)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Frame, driver, threads, device_model, device_index, inputs, outputs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Code, isa, launches, scratch_bytes, status)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ExecutionPlan::Kernel, task, title, config, is_checked, code)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ExecutionPlan::Tensor, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ExecutionPlan::Step, name, kind, kernel, vendor, numbers, inputs, output)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ExecutionPlan::Sequence, batch, tensors, inputs, outputs, steps)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ExecutionPlan, frame, kernels, sequences)

} // namespace network
} // namespace ridgeline
// NOLINTEND

namespace ridgeline::network {
namespace {

using Json = nlohmann::json;

constexpr int format_version = 1;
constexpr const char* plan_name = "plan.json";

std::string name_of(std::string_view content) {
  return fmt::format("{:016x}-{}", content_hash(0, content), content.size());
}

// What is stored of a kernel's code.
template <typename AnyCode>
auto& stored_part(AnyCode& code, const Frame& frame) {
  return frame.driver == "cpu" ? code.object : code.image;
}

void check_positions(const ExecutionPlan& plan) {
  for (const ExecutionPlan::Sequence& sequence : plan.sequences) {
    std::vector<int> tensors = sequence.inputs;
    tensors.insert(tensors.end(), sequence.outputs.begin(), sequence.outputs.end());
    for (const ExecutionPlan::Step& step : sequence.steps) {
      tensors.insert(tensors.end(), step.inputs.begin(), step.inputs.end());
      tensors.push_back(step.output);
      if (step.kind == ExecutionPlan::Step::Kind::kernel) {
        static_cast<void>(plan.kernels.at(step.kernel));
      }
    }
    for (const int tensor : tensors) {
      static_cast<void>(sequence.tensors.at(tensor));
    }
  }
}

} // namespace

PlanWriter::PlanWriter(store::Library& library, store::StudyId id, const Network& network)
    : library_(library), id_(id) {
  for (const Net& net : network.nets) {
    for (const auto& weights : net.graph.file_weights) {
      file_weights_.insert(weights.lock().get());
    }
  }
}

void PlanWriter::store(const ExecutionPlan& plan) {
  Json json = plan;
  json["version"] = format_version;
  std::map<std::string, std::string_view> files;
  for (std::size_t i = 0; i < plan.kernels.size(); ++i) {
    const std::string& content = stored_part(plan.kernels[i].code, plan.frame);
    json["kernels"][i]["file"] = files.emplace(name_of(content), content).first->first;
  }
  for (std::size_t i = 0; i < plan.sequences.size(); ++i) {
    for (std::size_t j = 0; j < plan.sequences[i].tensors.size(); ++j) {
      if (const std::string* data = plan.sequences[i].tensors[j].data.get()) {
        const std::string& name = names_.contains(data) ? names_[data] : names_[data] = name_of(*data);
        json["sequences"][i]["tensors"][j]["constant"] = name;
        if (!file_weights_.contains(data)) {
          files.emplace(name, *data);
        }
      }
    }
  }
  // A model's names need not be UTF-8.
  const std::string text = json.dump(-1, ' ', false, Json::error_handler_t::replace);
  files.emplace(name_of(text) + "-" + plan_name, text);
  library_.keep_sources(id_, files);
}

std::optional<ExecutionPlan> stored_plan(store::Library& library, store::StudyId id,
                                         const std::function<importers::FileWeights()>& model_weights) {
  std::map<std::string, std::shared_ptr<const std::string>> contents;
  std::shared_ptr<const std::string> text;
  for (SourceFile& file : library.sources(id)) {
    (file.path.ends_with(plan_name) ? text : contents[file.path]) =
        std::make_shared<const std::string>(std::move(file.content));
  }
  if (!text) {
    return std::nullopt;
  }
  bool has_model_weights = false;
  const auto content = [&](const Json& name) {
    if (!contents.contains(name) && !std::exchange(has_model_weights, true)) {
      for (const auto& weights : model_weights().constants) {
        contents.emplace(name_of(*weights), weights);
      }
    }
    return contents.at(name);
  };
  const auto damage = [&](const std::exception& error) {
    return InputError(fmt::format("the execution plan of network {} is damaged: {}", id, error.what()));
  };
  try {
    const Json json = Json::parse(*text);
    if (json.at("version").get<int>() > format_version) {
      throw InputError(fmt::format("study {} is a network from a newer release of Ridgeline", id));
    }
    auto plan = json.get<ExecutionPlan>();
    check_positions(plan);
    for (std::size_t i = 0; i < plan.kernels.size(); ++i) {
      stored_part(plan.kernels[i].code, plan.frame) = *content(json["kernels"][i].at("file"));
    }
    for (std::size_t i = 0; i < plan.sequences.size(); ++i) {
      for (std::size_t j = 0; const Json& tensor : json["sequences"][i]["tensors"]) {
        plan.sequences[i].tensors[j++].data =
            tensor.contains("constant") ? content(tensor["constant"]) : nullptr;
      }
    }
    return plan;
  } catch (const Json::exception& error) {
    throw damage(error);
  } catch (const std::out_of_range& error) {
    throw damage(error);
  } catch (const std::bad_optional_access& error) {
    throw damage(error);
  }
}

} // namespace ridgeline::network
