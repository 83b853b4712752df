#include "widgets/timeline/event_facts.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/device/backend/cuda/architecture.h"
#include "core/profiler/trace/loose_json.h"
#include "core/profiler/trace/names.h"
#include "widgets/timeline/rows.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace ridgeline::widgets {
namespace {

void add_fact(trace::Report& facts, std::string name, std::string value) {
  if (!value.empty()) {
    facts.rows.push_back({std::move(name), std::move(value)});
  }
}

// Gives the keys of the detail that it has told.
std::vector<std::string_view> add_launch(trace::Report& facts, const trace::Trace& trace,
                                         const trace::Track& track, const Launch& launch,
                                         std::string_view detail) {
  const std::int64_t registers = parse_integer(trace::member(detail, "registers per thread")).value_or(0);
  const bool has_registers = registers > 0 && registers < 1024;
  add_fact(facts, "Grid", fmt::format("{}", fmt::join(launch.grid, " × ")));
  add_fact(facts, "Block", fmt::format("{}", fmt::join(launch.block, " × ")));
  add_fact(facts, "Registers", has_registers ? std::to_string(registers) + " a thread" : "");
  add_fact(facts, "Shared memory", format_bytes(static_cast<double>(launch.shared_bytes)));
  const auto device = std::ranges::find_if(trace.devices, [&](const trace::Device& each) {
    return each.id == track.device && each.source == trace.processes[track.process].source;
  });
  const int architecture = device == trace.devices.end() ? 0 : device->architecture;
  add_fact(facts, "Occupancy",
           architecture > 0 && has_registers
               ? fmt::format("{:.3g}% in theory, on sm_{}",
                             100 * cuda::occupancy(architecture, launch, {.registers = registers}),
                             architecture)
               : "");
  return {"grid", "block", "registers per thread", "shared memory"};
}

} // namespace

trace::Report facts_of(const trace::Trace& trace, const Spot& spot, std::span<const Link> links) {
  const trace::Event& event = event_at(trace, spot);
  const trace::Track& track = trace.tracks[spot.track];
  const std::string_view name = trace.text(event.name);
  const std::string_view detail = trace.text(event.detail);
  trace::Report facts{"event", {"fact", "value"}};
  add_fact(facts, "Duration",
           event.kind == trace::Kind::mark
               ? ""
               : rough_time(event.duration_ns) +
                     ((event.flags & trace::Event::open) != 0 ? "; it never ended" : ""));
  std::vector<std::string_view> told;
  if (const auto launch = study::traced_launch(name, detail)) {
    told = add_launch(facts, trace, track, *launch, detail);
  }
  if (const auto bytes = parse_integer(trace::bare(trace::member(detail, "bytes"))); bytes > 0) {
    const auto size = static_cast<double>(*bytes);
    add_fact(facts, "Size", format_bytes(size));
    add_fact(facts, "Bandwidth",
             event.duration_ns > 0
                 ? format_number(size / static_cast<double>(event.duration_ns) * 1e9 * 0x1p-30) + " GiB/s"
                 : "");
    told.emplace_back("bytes");
  }
  add_fact(facts, "Start", exact_time(event.start_ns - trace.first_ns));
  if (!links.empty() && links.front().work == spot) {
    add_fact(facts, "Launched", rough_time(event.start_ns - links.front().call_ns) + " earlier");
  }
  add_fact(facts, "Row", track.name + " · " + process_title(trace.processes[track.process]));
  add_fact(facts, "Name", trace::demangled(name));
  add_fact(facts, is_nvtx_range(event.kind) ? "Domain" : "Category", std::string(trace.group_of(event)));
  add_fact(facts, "Ended by", (event.flags & trace::Event::crossed) != 0 ? "another thread" : "");
  trace::LooseJson(detail).members([&](std::string_view key, std::string_view value) {
    if (std::ranges::find(told, key) == told.end()) {
      add_fact(facts, std::string(key), trace::unquoted(value));
    }
  });
  return facts;
}

Tunable tunable_of(const trace::Trace& trace, const Spot& spot, std::span<const Link> links) {
  const trace::Event& event = event_at(trace, spot);
  std::vector<Spot> spots =
      events_around(trace, is_gpu_work(event.kind) && !links.empty() ? links.front().call : spot);
  spots.insert(spots.begin(), spot);
  for (const Spot& each : spots) {
    const trace::Event& outer = event_at(trace, each);
    if (auto task = study::traced_task(trace.text(outer.name), trace.text(outer.detail))) {
      return *task;
    }
  }
  const auto launch = study::traced_launch(trace.text(event.name), trace.text(event.detail));
  return launch && event.kind == trace::Kind::kernel ? Tunable(*launch) : Tunable();
}

} // namespace ridgeline::widgets
