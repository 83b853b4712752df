#include "core/explain/ceilings.h"

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/files/file.h"
#include "core/base/text.h"
#include "core/tuner/study/sweep.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace ridgeline::analysis {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Ceiling, level, bytes_per_s, working_set_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Ceilings, levels, measured_unix_s)

namespace {

namespace fs = std::filesystem;

constexpr std::int64_t min_memory_set = 128 << 20;

// Empty if there is nowhere to keep them.
fs::path path_for(const store::Study& study) {
  const char* xdg = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  const fs::path root = xdg != nullptr && *xdg == '/'   ? fs::path(xdg)
                        : home != nullptr && *home != 0 ? fs::path(home) / ".cache"
                                                        : fs::path();
  const Target& target = study.target;
  std::string name =
      fmt::format("{} {} {} {}t {} {} {}", study.device, study.device_model.substr(0, 120), target.isa,
                  target.threads, target.l1_bytes >> 10, target.l2_bytes >> 10, target.l3_bytes >> 10);
  std::ranges::replace_if(name, [](char c) { return !is_in_name(c); }, '-');
  return root.empty() ? root : root / "ridgeline/ceilings" / (name + ".json");
}

std::optional<Ceilings> recall(const fs::path& path) {
  try {
    const auto kept = nlohmann::json::parse(read_file(path)).get<Ceilings>();
    const bool sound = !kept.levels.empty() && std::ranges::all_of(kept.levels, [](const Ceiling& each) {
      return each.bytes_per_s > 0;
    });
    return sound ? std::optional(kept) : std::nullopt;
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

// Where that fails, they are only measured again the next time.
void keep(const fs::path& path, const Ceilings& ceilings) {
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored);
  try {
    write_file(path, nlohmann::json(ceilings).dump() + "\n");
  } catch (const InputError&) {
    return;
  }
}

// Each fits its level easily, and is far too large for the one before.
std::vector<std::pair<std::string, std::int64_t>> working_sets(const measure::DeviceInfo& device) {
  const Target& target = device.target;
  const std::int64_t memory = std::min(
      std::clamp<std::int64_t>(6 * target.l3_bytes, min_memory_set, 1 << 30),
      target.gpu ? std::min(device.memory_bytes / 4, target.gpu->max_buffer_bytes) : device.memory_bytes / 4);
  if (target.gpu) {
    return {{"cache", target.l3_bytes / 4}, {"memory", memory}};
  }
  const std::int64_t all_l2 = target.l2_bytes * target.threads;
  return {{"L1", target.l1_bytes * target.threads / 2},
          {"L2", all_l2 / 2},
          {"L3", std::max(all_l2 + target.l3_bytes / 8, std::min(4 * all_l2, target.l3_bytes / 2))},
          {"memory", memory}};
}

Ceilings measure_ceilings(const store::Study& study, const measure::Limit& limit) {
  measure::DeviceInfo info = measure::find_device(study.device, 0);
  if (info.model != study.device_model || info.target.vector_bytes() < study.target.vector_bytes() ||
      (!study.target.gpu && info.cores < study.target.threads)) {
    throw InputError(fmt::format("the study ran on another device than this machine's {}", study.device));
  }
  info.target = study.target;
  const auto sets = working_sets(info);
  const auto kib_of = [](std::int64_t bytes) {
    return std::to_string(std::max<std::int64_t>(bytes >> 10, 1));
  };
  std::vector<std::string> sizes;
  std::ranges::transform(sets, std::back_inserter(sizes),
                         [&](const auto& set) { return kib_of(set.second); });
  std::map<std::string, std::string> keys{{"pattern", "cache"}, {"kib", join(sizes, ",")}};
  if (!info.target.gpu) {
    keys["tx"] = std::to_string(info.target.threads);
  }
  const study::StudyPlan plan = study::sweep_plan(info, keys);
  const Sweep sweep = sweep_of(plan.task.text).value();
  const auto device = measure::open_device(plan.task, info, {.timing = plan.timing, .jobs = 1});

  Ceilings found{.measured_unix_s = now_unix_s()};
  const bool started = device->start(std::nullopt, limit).has_value();
  for (std::size_t i = 0; i < sets.size(); ++i) {
    const Config config{0, find_value(sweep.knobs()[1], sizes[i]).value()};
    if (started) {
      device->submit(config);
    }
    const std::optional<measure::Outcome> outcome = started ? device->collect(limit) : std::nullopt;
    if (!outcome || outcome->trial.status != Status::ok) {
      throw WorkError(outcome ? split(outcome->trial.log, '\n').front() : "it was stopped");
    }
    const auto bytes = static_cast<double>(bytes_of(sweep, point_of(sweep, config)));
    found.levels.push_back({sets[i].first, bytes / std::ranges::min(outcome->trial.samples_s),
                            static_cast<double>(sets[i].second)});
  }
  return found;
}

} // namespace

double Ceilings::bytes_per_s(const std::string& level) const {
  const auto found = std::ranges::find(levels, level, &Ceiling::level);
  return found == levels.end() ? 0 : found->bytes_per_s;
}

Ceilings ceilings_for(const store::Study& study, bool afresh, const std::stop_token& stop) {
  const fs::path path = path_for(study);
  if (auto kept = afresh || path.empty() ? std::nullopt : recall(path)) {
    return *kept;
  }
  try {
    Ceilings found = measure_ceilings(study, {stop});
    if (!path.empty()) {
      keep(path, found);
    }
    return found;
  } catch (const std::runtime_error& error) {
    return {.missing = "the caches' speed was not measured: " + split(error.what(), '\n').front()};
  }
}

} // namespace ridgeline::analysis
