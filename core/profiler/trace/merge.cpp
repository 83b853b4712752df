#include "core/profiler/trace/merge.h"

#include "core/profiler/trace/copy.h"

#include <optional>

namespace ridgeline::trace {
namespace {

constexpr std::int64_t year_2000_ns = std::int64_t{946'684'800} * 1'000'000'000;

std::optional<std::int64_t> wall_start_ns(const Trace& trace) {
  std::int64_t start_ns = 0;
  const bool overflows = __builtin_add_overflow(trace.origin_unix_ns, trace.first_ns, &start_ns);
  return !overflows && start_ns > year_2000_ns && start_ns < farthest_ns ? std::optional(start_ns)
                                                                         : std::nullopt;
}

} // namespace

Trace merged(std::span<const Trace> traces, std::span<const std::string> titles) {
  std::optional<std::int64_t> earliest_ns;
  for (const Trace& trace : traces) {
    if (const auto start_ns = wall_start_ns(trace)) {
      earliest_ns = std::min(earliest_ns.value_or(*start_ns), *start_ns);
    }
  }
  Builder builder;
  Copier copier(builder);
  std::vector<Warning> warnings;
  for (std::size_t i = 0; i < traces.size(); ++i) {
    const std::optional<std::int64_t> start_ns = wall_start_ns(traces[i]);
    copier.add(traces[i], titles[i], start_ns.value_or(earliest_ns.value_or(0)));
    for (const Warning& warning : traces[i].warnings) {
      warnings.push_back({titles[i] + ": " + warning.text, warning.count});
    }
    if (!start_ns) {
      warnings.push_back({titles[i] + " does not know the wall clock, so it starts with the others"});
    }
  }
  Trace trace = std::move(builder).finish();
  trace.warnings = std::move(warnings);
  return trace;
}

} // namespace ridgeline::trace
