#include "core/profiler/reports/report.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/profiler/reports/tally.h"
#include "core/profiler/trace/loose_json.h"
#include "core/profiler/trace/names.h"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace ridgeline::trace {
namespace {

// Groups the events that `wanted` takes by their name, and with `by_style` by their group and kind too.
// `start` makes a group's tally from its first event, and `each` hears every event with its group's position.
template <typename Wanted, typename Start, typename Each>
std::vector<Tally> group(const Trace& trace, const Question& question, bool by_style, Wanted wanted,
                         Start start, Each each) {
  std::vector<Tally> tallies;
  std::unordered_map<std::uint64_t, std::size_t> places;
  trace.for_each([&](const Track& /*track*/, const Event& event) {
    if (wanted(event) && question.admits(event)) {
      const std::uint64_t style = by_style ? event.group << 8 | static_cast<unsigned>(event.kind) : 0;
      const auto [place, is_new] = places.try_emplace(style << 32 | event.name, tallies.size());
      if (is_new) {
        tallies.push_back(start(event));
      }
      tallies[place->second].durations_ns.push_back(event.duration_ns);
      each(place->second, event);
    }
  });
  return tallies;
}

template <typename Wanted, typename Name>
std::vector<Tally> by_name(const Trace& trace, const Question& question, Wanted wanted, Name shown) {
  return group(
      trace, question, false, wanted,
      [&](const Event& event) { return Tally{std::string(shown(trace.text(event.name)))}; },
      [](std::size_t, const Event&) {});
}

std::vector<Tally> kernel_tallies(const Trace& trace, const Question& question) {
  std::map<std::string, Tally> named;
  for (const Tally& tally :
       by_name(trace, question, [](const Event& event) { return event.kind == Kind::kernel; }, demangled)) {
    const std::string name(question.short_names ? short_name(tally.name) : tally.name);
    std::vector<std::int64_t>& all = named.try_emplace(name, Tally{name}).first->second.durations_ns;
    all.insert(all.end(), tally.durations_ns.begin(), tally.durations_ns.end());
  }
  std::vector<Tally> tallies;
  tallies.reserve(named.size());
  for (auto& [name, tally] : named) {
    tallies.push_back(std::move(tally));
  }
  return tallies;
}

Report kernels(const Trace& trace, const Question& question) {
  return tabulate("kernels", kernel_tallies(trace, question));
}

Report api(const Trace& trace, const Question& question) {
  return tabulate(
      "api",
      by_name(trace, question, [](const Event& event) { return event.kind == Kind::api; }, without_version));
}

Report os(const Trace& trace, const Question& question) {
  return tabulate("os", by_name(
                            trace, question, [](const Event& event) { return event.kind == Kind::os_call; },
                            std::identity()));
}

Report spans(const Trace& trace, const Question& question) {
  const auto is_span = [](const Event& event) {
    return event.kind != Kind::mark && event.kind != Kind::async && (event.flags & Event::open) == 0;
  };
  return tabulate("spans", by_name(trace, question, is_span, std::identity()));
}

Report memory(const Trace& trace, const Question& question) {
  std::vector<std::vector<std::int64_t>> sizes;
  std::vector<Tally> tallies = group(
      trace, question, false,
      [](const Event& event) { return event.kind == Kind::copy || event.kind == Kind::memset; },
      [&](const Event& event) { return sizes.emplace_back(), Tally{std::string(trace.text(event.name))}; },
      [&](std::size_t place, const Event& event) {
        sizes[place].push_back(parse_integer(bare(member(trace.text(event.detail), "bytes"))).value_or(0));
      });
  for (std::size_t i = 0; i < tallies.size(); ++i) {
    const Spread bytes(sizes[i]);
    const double time_s = static_cast<double>(Spread(tallies[i].durations_ns).total) * 1e-9;
    const Cell gib_s =
        bytes.total > 0 && time_s > 0 ? Cell(static_cast<double>(bytes.total) / time_s * 0x1p-30) : Cell();
    tallies[i].more = {bytes.total,   gib_s,         bytes.mean,     bytes.median,
                       bytes.minimum, bytes.maximum, bytes.deviation};
  }
  return tabulate("memory", std::move(tallies),
                  {"bytes", "gib_s", "avg_bytes", "median_bytes", "min_bytes", "max_bytes", "stddev_bytes"});
}

Report nvtx(const Trace& trace, const Question& question) {
  const auto start = [&](const Event& event) {
    return Tally{
        std::string(trace.text(event.name)), {}, {std::string(trace.group_of(event)), to_string(event.kind)}};
  };
  return tabulate("nvtx",
                  group(
                      trace, question, true, [](const Event& event) { return is_nvtx_range(event.kind); },
                      start, [](std::size_t, const Event&) {}),
                  {"domain", "style"});
}

} // namespace

const std::vector<ReportKind>& report_kinds() {
  static const std::vector<ReportKind> table{
      {"kernels", "GPU kernels", kernels},
      {"api", "Calls of the GPU's runtime and driver", api},
      {"memory", "Copies and memsets, with their bytes and bandwidth", memory},
      {"nvtx", "NVTX ranges, and PyTorch's annotations", nvtx},
      {"nvtx-gpu", "Those ranges, projected onto the GPU work launched inside them", projection_report},
      {"spans", "Every closed span of any kind", spans},
      {"os", "Calls of the operating system", os},
      {"gpu", "Each GPU's busy and idle time, and how much of NCCL's overlaps compute", gpu_report},
      {"gaps", "The longest times that a GPU was idle, with what the CPU was doing", gaps_report},
  };
  return table;
}

const ReportKind& find_report(const std::string& name) {
  std::vector<std::string> known;
  for (const ReportKind& kind : report_kinds()) {
    if (kind.name == name) {
      return kind;
    }
    known.push_back(kind.name);
  }
  throw InputError(unknown_name("report", name, known));
}

Report first_report(const Trace& trace, const Question& question) {
  for (const auto make : {kernels, nvtx}) {
    if (Report report = make(trace, question); !report.rows.empty()) {
      return report;
    }
  }
  return spans(trace, question);
}

Report compare_kernels(const Trace& trace, const Trace& other, const Question& question) {
  struct Side {
    std::int64_t count = 0;
    std::int64_t total_ns = 0;
  };
  std::map<std::string, std::pair<Side, Side>> both;
  for (Tally& tally : kernel_tallies(trace, question)) {
    both[tally.name].first = {std::ssize(tally.durations_ns), Spread(tally.durations_ns).total};
  }
  // The range is the same span of time from each trace's own start.
  const auto moved = [&](std::int64_t time_ns) {
    return time_ns == INT64_MIN || time_ns == INT64_MAX ? time_ns : time_ns - trace.first_ns + other.first_ns;
  };
  for (Tally& tally :
       kernel_tallies(other, {moved(question.from_ns), moved(question.to_ns), question.short_names})) {
    both[tally.name].second = {std::ssize(tally.durations_ns), Spread(tally.durations_ns).total};
  }
  Report report{"compare",
                {"name", "count", "total_ns", "against_count", "against_total_ns", "change_ns", "ratio"}};
  for (const auto& [name, sides] : both) {
    const auto& [own, theirs] = sides;
    report.rows.push_back(
        {name, own.count, own.total_ns, theirs.count, theirs.total_ns, own.total_ns - theirs.total_ns,
         own.count > 0 && theirs.total_ns > 0
             ? Cell(static_cast<double>(own.total_ns) / static_cast<double>(theirs.total_ns))
             : Cell()});
  }
  std::ranges::stable_sort(report.rows, std::greater(), [](const std::vector<Cell>& row) {
    return std::abs(std::get<std::int64_t>(row[5]));
  });
  return report;
}

} // namespace ridgeline::trace
