// What the library keeps of a network besides its study: how it runs, and where its time goes. It holds all
// that a table needs, so showing one reads no model. It is stored as JSON, in place of a kernel's source.
#pragma once

#include "core/library/store/library.h"

namespace ridgeline::network {

// One step of a run.
struct Row {
  std::int64_t batch = 1;
  std::string name;
  std::string op;     // "Conv+Relu"; "Layout" for a change of layout.
  std::string title;  // Of its work.
  std::string layout; // Of its output; empty unless that is an image.
  std::string task;   // Empty for a move, which has nothing to tune.
  double flops = 0;
  std::optional<store::StudyId> study; // The task's, whoever runs the step.
  std::string config;
  std::string by; // "tuned", "untuned", "built-in", or a vendor library's name.
  std::optional<double> time_s;
  std::optional<double> untuned_s; // With the machine model's first config.
  std::optional<double> vendor_s;  // With `Settings::allows_vendor`.
  // What its task has been given, which layers with one task share.
  double spent_s = 0;
  std::int64_t trials = 0;
};

struct Settings {
  bool allows_vendor = false;
  bool shares_equally = false; // Every task gets the same time, whatever it may gain.
  std::string layout;          // "nchw", "nhwc" or "blocked" for every layer that can; empty to search.
};

struct LayerReport {
  Settings settings;
  std::vector<Row> rows;
  // The device is elsewhere, so a step's time is its study's, and the whole is their sum.
  bool is_estimated = false;
  std::string unsupported; // As Network::unsupported. The rows are then only the tasks that can be tuned.
  std::int64_t arena_bytes = 0;
  std::int64_t layer_trials = 0;         // In all its tasks. Budget::trials counts these.
  std::optional<store::StudyId> current; // The task that is being tuned.
  // Other candidate plans, timed in turn with the result: "untuned", and each layout's name.
  std::map<std::string, double> alternatives_s;
};

[[nodiscard]] Artefact to_artefact(const LayerReport& layer_report);
// Throws InputError if it is damaged or from a newer release.
[[nodiscard]] LayerReport layer_report_of(store::Library& library, store::StudyId id);
// Scales the rows' times so that they add up to the whole's.
void share_out(double whole_s, std::vector<Row>& rows);

// A list of objects, as `--json` prints them.
[[nodiscard]] std::string rows_json(const std::vector<Row>& rows);
// "2 of 54 layers run with an untuned config: conv1, fc"; empty if none does.
[[nodiscard]] std::string untuned_note(const std::vector<Row>& rows);

} // namespace ridgeline::network
