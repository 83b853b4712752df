// `run`: one call of a network, on arrays in files.
#include "app/cli/network/network.h"
#include "app/cli/options.h"
#include "app/cli/output.h"
#include "core/base/interrupt.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/device/measure/workers/statistics.h"
#include "core/network/run/arrays.h"
#include "core/network/run/network_runner.h"
#include "core/network/run/ready.h"
#include "core/network/run/timeline.h"
#include "core/profiler/importers/traces.h"
#include "core/tuner/study/resumption.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <cmath>

namespace ridgeline::cli {
namespace {

using Json = nlohmann::ordered_json;

constexpr double profile_s = 1;
constexpr std::int64_t shown_elements = 5;

[[noreturn]] void refuse_elsewhere(const std::string& device) {
  throw InputError(fmt::format(
      "a whole network runs only on a device of this machine, which {} is not; export it instead", device));
}

network::Ready prepare(const Arguments& arguments, store::Library& library) {
  if (arguments.words.size() == 1 && parse_integer(arguments.words.front())) {
    const store::Study study = library.study(arguments.study_id());
    if (!study.is_network()) {
      throw InputError(
          fmt::format("study {0} is not of a network; `ridgeline rerun {0}` runs its kernel", study.id));
    }
    for (const auto& [name, value] : arguments.options) {
      if (name == "--device" || name == "--threads" || name == "--shape" || name == "--batches" ||
          name == "--no-fuse" || name == "--accuracy") {
        throw InputError(
            fmt::format("study {} has settled {}; name the model's file to choose it", study.id, name));
      }
    }
    if (!network::is_here(study::same_device(study, "run"))) {
      refuse_elsewhere(study.device);
    }
    return network::ready_network(library, study);
  }
  const network::Model model = read_model(arguments);
  measure::DeviceInfo device = measure::find_device(arguments.text("--device").value_or("cpu"),
                                                    arguments.count("--threads", max_threads));
  device.target.accuracy = accuracy_named(arguments.accuracy().value_or("default"));
  if (!network::is_here(device) || measure::is_architecture(device.name)) {
    refuse_elsewhere(device.name);
  }
  return network::ready_network(
      library, model, device,
      {.has_shapes = arguments.has("--shape"), .has_threads = arguments.has("--threads")});
}

// Its largest elements, each with its position.
std::vector<std::pair<std::int64_t, double>> largest(Type type, const std::string& bytes) {
  std::vector<std::pair<std::int64_t, double>> elements;
  for (std::size_t at = 0; at < bytes.size(); at += size_of(type)) {
    elements.emplace_back(elements.size(), load(type, &bytes[at]));
  }
  const auto end = elements.begin() + std::min(shown_elements, std::ssize(elements));
  std::ranges::partial_sort(elements, end, {}, [](const auto& each) {
    return std::pair(std::isnan(each.second) ? -HUGE_VAL : -each.second, each.first);
  });
  return {elements.begin(), end};
}

Json report_outputs(const Arguments& arguments, const network::Frame& frame, std::int64_t batch,
                    const std::vector<std::string>& outputs) {
  const std::vector<std::filesystem::path> files =
      arguments.has("--output") ? network::write_outputs(arguments.options.at("--output"), frame, batch,
                                                         outputs, arguments.has("--force"))
                                : std::vector<std::filesystem::path>();
  Json list = Json::array();
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const network::Port& port = frame.outputs[i];
    const auto top = largest(port.type, outputs[i]);
    list.push_back({{"name", port.name},
                    {"shape", port.shape_for(batch)},
                    {"dtype", to_string(port.type)},
                    {"largest", top},
                    {"file", files.empty() ? Json() : Json(files[i].string())}});
    std::vector<std::string> texts;
    std::ranges::transform(top, std::back_inserter(texts), [](const auto& each) {
      return fmt::format("[{}] {:.6g}", each.first, each.second);
    });
    if (!arguments.json()) {
      print(fmt::format("{}: {} {}{}; largest {}\n", printable(port.name),
                        graph::to_string(port.shape_for(batch)), to_string(port.type),
                        files.empty() ? "" : ", in " + printable(files[i].string()), join(texts, ", ")));
    }
  }
  return list;
}

int run_network(const Arguments& arguments) {
  const bool profiles = arguments.has("--profile") || arguments.has("--trace");
  const std::string trace_path = arguments.text("--trace").value_or("run.trace");
  if (profiles) {
    check_output(trace_path, arguments.overwrite());
  }
  const Interrupt interrupt;
  store::Library library = arguments.open_library();
  const network::Ready ready = prepare(arguments, library);
  network::NetworkRunner network_runner(ready.device, ready.timing);
  network::Inputs inputs = network::read_inputs(ready.plan.frame, arguments.all("--input"));
  network::RunResult result;
  try {
    result = network_runner.run(ready.plan, std::move(inputs.arrays), inputs.batch, profiles ? profile_s : 0,
                                interrupt.token());
  } catch (const WorkError&) {
    if (interrupt.token().stop_requested()) {
      return exit_interrupted;
    }
    throw;
  }
  const network::Timing& timing = result.timings.front();
  std::vector<network::Row> rows = network::with_times(ready.rows, timing);
  if (const std::string note = network::untuned_note(rows); !note.empty()) {
    complain(note + ". To tune it: " + arguments.follow_up("tune " + ready.model.text()));
  }
  Json json{{"study", ready.study ? Json(ready.study->id) : Json()},
            {"device", ready.device.name},
            {"batch", inputs.batch},
            {"outputs", report_outputs(arguments, ready.plan.frame, inputs.batch, result.outputs)},
            {"time_s", nullptr},
            {"trace", nullptr}};
  for (network::Row& row : rows) {
    row.untuned_s = row.vendor_s = std::nullopt;
  }
  if (profiles) {
    std::erase_if(rows, [](const network::Row& row) { return !row.time_s; });
    importers::write_trace(network::timeline_of(ready.model.path.stem().string(), rows, timing), trace_path,
                           arguments.overwrite());
    json["time_s"] = measure::median(timing.samples_s);
    json["trace"] = trace_path;
  }
  json["layers"] = Json::parse(network::rows_json(rows));
  if (arguments.json()) {
    print(json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n");
  } else if (profiles) {
    print("\n");
    print_layers(rows, false);
    print(fmt::format("\n{} a call{}\n", format_time(json["time_s"]),
                      ready.model.batches.empty() || rows.empty()
                          ? ""
                          : fmt::format(", with a batch of {}", rows.front().batch)));
    tell("Its timeline: ridgeline gui " + printable(shell_quote(trace_path)) + "\n");
  }
  return exit_done;
}

} // namespace

Command run_command() {
  std::vector<Option> options{
      {"--input", "[NAME=]FILE", "A .npy file for each input, by name or in order"},
      {"--output", "PATH", "A .npy file for the only output, or a folder for each", "-o"},
      {"--profile", "", "Time each layer, and write a timeline with a range for each"},
      {"--trace", "FILE", "Where that timeline goes (default: run.trace)"},
      force_option(),
      device_option(),
      threads_option(),
      accuracy_option()};
  std::ranges::copy(model_options(), std::back_inserter(options));
  return {
      .name = "run",
      .summary = "Run an ONNX or TFLite network with the kernels that the library has",
      .words = "MODEL --input X.npy",
      .options = options,
      .notes =
          "MODEL may also be the number of a network's study. Layers that have not been tuned run with the\n"
          "machine model's first config, and are named.\n",
      .examples = {"run resnet50.onnx --input image.npy -o logits.npy",
                   "run resnet50.onnx --input image.npy --profile",
                   "run bert.onnx --input input_ids=ids.npy --input attention_mask=mask.npy -o outputs"},
      .run = run_network};
}

} // namespace ridgeline::cli
