// Writes a trace as Chrome's JSON, in PyTorch's dialect, which Perfetto opens and Ridgeline reads back.
#include "core/profiler/importers/traces.h"
#include "core/profiler/trace/loose_json.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <map>

namespace ridgeline::importers {
namespace {

using namespace trace;

// Streams get threads from this number on.
constexpr std::int64_t first_written_id = 1'000'000'000;
constexpr std::size_t buffered_bytes = 64 << 10;

std::string microseconds(std::int64_t time_ns) {
  return fmt::format("{}{}.{:03}", time_ns < 0 ? "-" : "", std::abs(time_ns / 1000),
                     std::abs(time_ns % 1000));
}

class Writer {
public:
  Writer(const Trace& trace, DraftFile& file) : trace_(trace), file_(file) {}

  void write() {
    nlohmann::json devices = nlohmann::json::array();
    for (const Device& device : trace_.devices) {
      devices.push_back({{"id", device.id},
                         {"name", device.name},
                         {"numSms", device.multiprocessors},
                         {"computeMajor", device.architecture / 10},
                         {"computeMinor", device.architecture % 10}});
    }
    // Times count from the first event, since a viewer that reads them as doubles would lose those from 1970.
    file_.write(fmt::format(
        R"({{"displayTimeUnit":"ns","baseTimeNanoseconds":{},"deviceProperties":{},"traceEvents":[)",
        static_cast<std::int64_t>(static_cast<std::uint64_t>(trace_.origin_unix_ns) + trace_.first_ns),
        devices.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)));
    for (const Track& track : trace_.tracks) {
      write_track(track);
    }
    for (std::size_t i = 0; i < trace_.arrows.size(); ++i) {
      const Arrow& arrow = trace_.arrows[i];
      if (arrow.from_track < threads_.size() && arrow.to_track < threads_.size()) {
        const std::string rest = fmt::format(R"("cat":"flow","name":"flow","id":{})", i);
        entry("s", threads_[arrow.from_track], arrow.from_ns, rest);
        entry("f", threads_[arrow.to_track], arrow.to_ns, rest + R"(,"bp":"e")");
      }
    }
    file_.write(text_ + "\n]}\n");
  }

private:
  using Thread = std::pair<std::int64_t, std::int64_t>;

  void entry(const char* phase, const Thread& thread, std::int64_t time_ns, const std::string& rest) {
    text_ += fmt::format(R"({}{{"ph":"{}","pid":{},"tid":{},"ts":{},{}}})", std::exchange(separator_, ",\n"),
                         phase, thread.first, thread.second, microseconds(time_ns - trace_.first_ns), rest);
    if (text_.size() >= buffered_bytes) {
      file_.write(text_);
      text_.clear();
    }
  }

  void name(const char* what, const Thread& thread, const std::string& text) {
    entry("M", thread, trace_.first_ns,
          fmt::format(R"("name":"{}","args":{{"name":{}}})", what, json_text(text)));
  }

  // Viewers want ids of 32 bits, and no two processes may share one.
  std::int64_t process_id(std::uint32_t place) {
    const Process& process = trace_.processes[place];
    const auto [found, is_new] = process_ids_.try_emplace(place, process.source == 0 && process.id >= 0 &&
                                                                         process.id < first_written_id
                                                                     ? process.id
                                                                     : first_written_id + place);
    if (is_new && !process.name.empty()) {
      name("process_name", {found->second, 0}, process.name);
    }
    return found->second;
  }

  Thread thread_of(const Track& track) {
    const bool on_gpu = track.role >= Role::stream;
    const auto [found, is_new] =
        thread_ids_.try_emplace({track.process, track.id, on_gpu ? track.role : Role::thread, track.device});
    if (is_new) {
      found->second = {process_id(track.process),
                       !on_gpu && track.id >= 0 && track.id < first_written_id ? track.id : invented_++};
      name("thread_name", found->second,
           on_gpu ? fmt::format("GPU {} {}", track.device, track.name) : track.name);
    }
    return found->second;
  }

  [[nodiscard]] std::string category_of(const Event& event) const {
    constexpr std::array names{
        "",       "cpu_op",     "nvtx",       "nvtx_start_end", "",          "cuda_runtime",        "os_call",
        "kernel", "gpu_memcpy", "gpu_memset", "cuda_graph",     "cuda_sync", "gpu_user_annotation", ""};
    const auto kind = static_cast<std::size_t>(event.kind);
    const std::string own = kind < names.size() ? names.at(kind) : "";
    const std::string group(trace_.group_of(event));
    return own.empty() ? group : group.empty() ? own : own + ":" + group;
  }

  // What is not valid JSON becomes a text.
  std::string arguments_of(const Track& track, const Event& event) {
    std::string text;
    const bool on_gpu = track.role >= Role::stream;
    LooseJson(trace_.text(event.detail)).members([&](std::string_view key, std::string_view value) {
      if ((key != "correlation" || event.correlation == 0) &&
          (!on_gpu || (key != "device" && key != "stream"))) {
        text += fmt::format(",{}:{}", json_text(unquoted(key)),
                            nlohmann::json::accept(value) ? std::string(value) : json_text(unquoted(value)));
      }
    });
    if (on_gpu) {
      text += fmt::format(R"(,"device":{},"stream":{})", track.device, track.id);
    }
    if (event.correlation != 0) {
      // They hold across the whole file, so those of later scopes are numbered afresh, from the top.
      const std::uint32_t scope = trace_.processes[track.process].scope;
      first_scope_ = first_scope_.value_or(scope);
      text += fmt::format(
          R"(,"correlation":{})",
          scope == first_scope_
              ? event.correlation
              : renumbered_.try_emplace({scope, event.correlation}, UINT32_MAX - renumbered_.size())
                    .first->second);
    }
    return text.empty() ? text : ",\"args\":{" + text.substr(1) + "}";
  }

  void write_event(const Track& track, const Thread& thread, const Event& event) {
    const std::string what = fmt::format(R"("cat":{},"name":{})", json_text(category_of(event)),
                                         json_text(trace_.text(event.name)));
    const std::string rest = what + arguments_of(track, event);
    const std::int64_t start_ns = (event.flags & Event::stray) != 0 ? trace_.first_ns : event.start_ns;
    if (event.kind == Kind::mark) {
      entry("i", thread, start_ns, rest + R"(,"s":"t")");
    } else if (event.kind == Kind::async || event.kind == Kind::start_end) {
      const std::string id = fmt::format(R"(,"id":{})", async_ids_++);
      entry("b", thread, start_ns, rest + id);
      entry("e", (event.flags & Event::crossed) != 0 ? Thread(thread.first, 0) : thread,
            start_ns + event.duration_ns, what + id);
    } else {
      entry("X", thread, start_ns, rest + ",\"dur\":" + microseconds(event.duration_ns));
    }
  }

  void write_track(const Track& track) {
    if (track.role == Role::counter) {
      const Thread thread = threads_.emplace_back(process_id(track.process), 0);
      for (const Sample& sample : track.samples) {
        entry("C", thread, sample.time_ns,
              fmt::format(R"("name":{},"args":{{"value":{}}})", json_text(track.name),
                          std::isfinite(sample.value) ? sample.value : 0));
      }
      return;
    }
    const Thread own = threads_.emplace_back(thread_of(track));
    for (std::size_t depth = 0; depth < track.lanes.size(); ++depth) {
      // Kernels that overlap on one stream do not nest, and a viewer would drop the second.
      const bool apart = depth > 0 && track.role == Role::stream;
      const Thread thread = apart ? Thread(own.first, invented_++) : own;
      if (apart) {
        name("thread_name", thread, fmt::format("GPU {} {}, overlapping", track.device, track.name));
      }
      for (const Event& event : track.lanes[depth].events) {
        write_event(track, thread, event);
      }
    }
  }

  const Trace& trace_;
  DraftFile& file_;
  std::string text_; // Entries that are not written yet.
  const char* separator_ = "\n";
  std::vector<Thread> threads_; // Of each track.
  std::map<std::uint32_t, std::int64_t> process_ids_;
  std::map<std::tuple<std::uint32_t, std::int64_t, Role, std::int32_t>, Thread> thread_ids_;
  std::int64_t invented_ = first_written_id;
  std::int64_t async_ids_ = 1;
  std::optional<std::uint32_t> first_scope_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> renumbered_;
};

} // namespace

void write_chrome(const Trace& trace, const std::filesystem::path& path, const Overwrite& overwrite) {
  Outputs outputs(overwrite);
  Writer(trace, outputs.add(path)).write();
  outputs.commit();
}

} // namespace ridgeline::importers
