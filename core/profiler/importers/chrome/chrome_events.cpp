#include "core/profiler/importers/chrome/chrome_events.h"

#include "core/base/text.h"
#include "core/profiler/trace/loose_json.h"
#include "core/profiler/trace/names.h"

#include <fmt/core.h>

namespace ridgeline::importers {
namespace {

using namespace trace;

// A process or a thread whose id is a text gets a number past all real ones.
constexpr std::int64_t first_invented = std::int64_t{1} << 48;

struct Known {
  std::string_view cat;
  Kind kind;
  Role role;
};

constexpr std::array<Known, 19> known_categories{{
    {"kernel", Kind::kernel, Role::stream},
    {"Kernel", Kind::kernel, Role::stream},
    {"gpu_memcpy", Kind::copy, Role::stream},
    {"Memcpy", Kind::copy, Role::stream},
    {"gpu_memset", Kind::memset, Role::stream},
    {"Memset", Kind::memset, Role::stream},
    {"cuda_graph", Kind::graph, Role::stream},
    {"cuda_sync", Kind::wait, Role::stream_notes},
    {"gpu_user_annotation", Kind::projection, Role::stream_notes},
    {"cuda_runtime", Kind::api, Role::api},
    {"cuda_driver", Kind::api, Role::api},
    {"Runtime", Kind::api, Role::api},
    {"os_call", Kind::os_call, Role::os},
    {"cpu_op", Kind::operation, Role::thread},
    {"Operator", Kind::operation, Role::thread},
    {"user_annotation", Kind::push_pop, Role::thread},
    {"nvtx", Kind::push_pop, Role::thread},
    {"nvtx_start_end", Kind::start_end, Role::loose},
    {"nvtx_mark", Kind::mark, Role::thread},
}};

std::int64_t integer(std::string_view value, std::int64_t otherwise = 0) {
  return parse_integer(bare(value)).value_or(otherwise);
}

} // namespace

std::int64_t ChromeEvents::number_of(std::string_view id) {
  const std::string_view text = bare(id);
  return text.empty() ? 0 : parse_integer(text).value_or(first_invented + keys_.intern(text));
}

// PyTorch puts a GPU's work in a process of its own, so correlation numbers hold across the file.
std::uint32_t ChromeEvents::process_of(const ChromeEvent& event) {
  const std::int64_t id = number_of(event.pid);
  const std::uint32_t place = builder_.process(id);
  Process& process = builder_.process_at(place);
  process.scope = 0;
  if (id >= first_invented && process.name.empty()) {
    process.name = unquoted(event.pid);
  }
  return place;
}

std::uint32_t ChromeEvents::track_of(const ChromeEvent& event, Role role) {
  key_.assign(1, static_cast<char>(role)).append(bare(event.pid)).append(1, '\0').append(bare(event.tid));
  const auto [found, is_new] = tracks_.try_emplace(keys_.intern(key_));
  if (is_new) {
    const std::uint32_t process = process_of(event);
    const std::int64_t id = number_of(event.tid);
    found->second = role < Role::stream
                        ? builder_.track(process, role, id)
                        : builder_.track(process, role, integer(member(event.args, "stream"), id),
                                         static_cast<std::int32_t>(
                                             integer(member(event.args, "device"), integer(event.pid))));
    if (id >= first_invented && role < Role::stream) {
      builder_.name_thread(process, id, unquoted(event.tid));
    }
  }
  return found->second;
}

// Ridgeline's own export writes an NVTX domain after the category and a colon.
const ChromeEvents::Category& ChromeEvents::category_of(std::string_view cat) {
  const auto [found, is_new] = categories_.try_emplace(keys_.intern(cat));
  if (is_new) {
    const std::string text = unquoted(cat);
    const std::size_t colon = text.starts_with("nvtx") ? text.find(':') : std::string::npos;
    const auto* known = std::ranges::find(known_categories, text.substr(0, colon), &Known::cat);
    found->second = known == known_categories.end()
                        ? Category{Kind::span, Role::thread, builder_.group(text)}
                        : Category{known->kind, known->role,
                                   builder_.group(colon == std::string::npos ? "" : text.substr(colon + 1))};
  }
  return found->second;
}

// New async events match by category, scope and id; old ones and flows by category, name and id.
TextId ChromeEvents::key_of(const ChromeEvent& event, char family) {
  const std::string_view local = member(event.id2, "local");
  const std::string_view id = !event.id.empty() ? event.id
                              : !local.empty()  ? local
                                                : member(event.id2, "global");
  key_.assign(1, family);
  for (const std::string_view part :
       {event.cat, family == 'b' ? event.scope : event.name, id, local.empty() ? local : event.pid}) {
    key_.append(bare(part)).append(1, '\0');
  }
  return keys_.intern(key_);
}

void ChromeEvents::add_metadata(const ChromeEvent& event) {
  const std::string_view what = bare(event.name);
  if (what == "process_name") {
    builder_.process_at(process_of(event)).name = unquoted(member(event.args, "name"));
  } else if (what == "process_labels") {
    labels_[process_of(event)] = unquoted(member(event.args, "labels"));
  } else if (what == "thread_name") {
    builder_.name_thread(process_of(event), number_of(event.tid), unquoted(member(event.args, "name")));
  }
}

void ChromeEvents::add_counters(const ChromeEvent& event, std::int64_t time_ns) {
  const std::uint32_t process = process_of(event);
  const std::string name = unquoted(event.name) + (event.id.empty() ? "" : " " + unquoted(event.id));
  LooseJson(event.args).members([&](std::string_view series, std::string_view value) {
    if (const std::optional<double> number = parse_real(bare(value))) {
      builder_.add_sample(builder_.counter(process, series == "value" ? name : name + " " + unquoted(series)),
                          {time_ns, *number});
    }
  });
}

void ChromeEvents::add(const ChromeEvent& event) {
  const char phase = bare(event.ph).size() == 1 ? bare(event.ph).front() : '?';
  if (phase == 'M') {
    add_metadata(event);
    return;
  }
  const bool is_flow = phase == 's' || phase == 't' || phase == 'f';
  // PyTorch's flows from a launch to its kernel often lack an end, and correlation numbers say the same.
  if (is_flow && (event.cat == "\"ac2g\"" || event.cat == "\"async\"")) {
    return;
  }
  const std::optional<std::int64_t> time_ns = nanoseconds(event.ts);
  const std::optional<std::int64_t> duration_ns =
      phase == 'X' && !event.dur.empty() ? nanoseconds(event.dur) : 0;
  if (std::string_view("XBEiIRCbneSTpFstf").find(phase) == std::string_view::npos) {
    builder_.warn("events of kinds that are not shown, such as samples and memory dumps");
    return;
  }
  if (!time_ns || !duration_ns || std::abs(*time_ns) > farthest_ns) {
    builder_.warn("events left out for a time that is missing or no number");
    return;
  }
  if (phase == 'C') {
    add_counters(event, *time_ns);
    return;
  }
  if (is_flow) {
    halves_.push_back({key_of(event, 's'), track_of(event, Role::thread), phase, {.start_ns = *time_ns}});
    return;
  }

  const Category category = category_of(event.cat);
  const std::string_view name = unquoted(event.name, room_);
  Event made{.start_ns = *time_ns,
             .duration_ns = *duration_ns,
             .name = category.kind == Kind::kernel && name.starts_with("_Z") ? builder_.name(demangled(name))
                                                                             : builder_.name(name),
             .detail = event.args.size() > 2 ? builder_.detail(event.args, false) : 0,
             .kind = category.kind,
             .group = category.group};
  if (const std::size_t at =
          category.role >= Role::api ? event.args.find("\"correlation\"") : std::string_view::npos;
      at != std::string_view::npos) {
    LooseJson after(event.args.substr(at + 13));
    made.correlation = static_cast<std::uint32_t>(after.take(':') ? integer(after.value()) : 0);
  }
  switch (phase) {
  case 'X':
    builder_.add(track_of(event, category.role), made);
    break;
  case 'B':
  case 'E':
    // An end need not repeat its category, so the stack is the thread's.
    key_ = fmt::format("B{}", track_of(event, Role::thread));
    halves_.push_back(
        {keys_.intern(key_), track_of(event, phase == 'B' ? category.role : Role::thread), phase, made});
    break;
  case 'b':
  case 'e':
  case 'S':
  case 'F':
    made.kind = category.kind == Kind::start_end ? Kind::start_end : Kind::async;
    halves_.push_back({key_of(event, phase >= 'a' ? 'b' : 'S'), track_of(event, Role::loose),
                       phase == 'b' || phase == 'S' ? 'B' : 'E', made});
    break;
  default:
    made.kind = Kind::mark;
    builder_.add(track_of(event, phase == 'n' || phase == 'T' || phase == 'p' ? Role::loose : Role::thread),
                 made);
  }
}

void ChromeEvents::add_member(std::string_view key, std::string_view value) {
  if (key == "baseTimeNanoseconds") {
    builder_.set_origin(integer(value));
  } else if (key == "deviceProperties") {
    LooseJson(value).items([&](std::string_view device) {
      const auto figure = [&](const char* name) {
        return static_cast<std::int16_t>(integer(member(device, name)));
      };
      builder_.add_device({.id = figure("id"),
                           .name = unquoted(member(device, "name")),
                           .architecture = 10 * figure("computeMajor") + figure("computeMinor"),
                           .multiprocessors = figure("numSms")});
    });
  }
}

void ChromeEvents::pair_spans(std::span<const Half> halves) {
  // A span takes its place when it begins, so that of two with equal times the outer comes first.
  std::vector<Half> spans;
  std::vector<std::size_t> open;
  for (const Half& half : halves) {
    if (half.phase == 'B') {
      open.push_back(spans.size());
      spans.emplace_back(half).event.flags = Event::open;
    } else if (open.empty()) {
      builder_.warn("ends with no span open");
    } else {
      Event& span = spans[open.back()].event;
      span.duration_ns = half.event.start_ns - span.start_ns;
      span.detail = span.detail != 0 ? span.detail : half.event.detail;
      span.flags =
          span.kind == Kind::start_end && half.track != spans[open.back()].track ? Event::crossed : 0;
      open.pop_back();
    }
  }
  if (!open.empty()) {
    builder_.warn("spans that never ended", std::ssize(open));
  }
  for (const Half& span : spans) {
    builder_.add(span.track, span.event);
  }
}

void ChromeEvents::finish() {
  std::ranges::stable_sort(halves_, {},
                           [](const Half& half) { return std::pair(half.key, half.event.start_ns); });
  for (auto first = halves_.begin(); first != halves_.end();) {
    const auto end =
        std::find_if(first, halves_.end(), [&](const Half& half) { return half.key != first->key; });
    if (first->phase == 'B' || first->phase == 'E') {
      pair_spans({first, end});
    } else {
      for (auto from = first; from + 1 != end; ++from) {
        if (from->phase != 'f' && from[1].phase != 's') {
          builder_.add_arrow({from->event.start_ns, from[1].event.start_ns, from->track, from[1].track});
        }
      }
    }
    first = end;
  }
  for (const auto& [place, label] : labels_) {
    std::string& name = builder_.process_at(place).name;
    name = label.starts_with("GPU ") || name.empty() ? label
           : label.empty() || label == "CPU"         ? name
                                                     : name + " (" + label + ")";
  }
}

} // namespace ridgeline::importers
