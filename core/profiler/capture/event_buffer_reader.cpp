#include "core/profiler/capture/event_buffer_reader.h"

#include "core/base/text.h"
#include "core/profiler/capture/event_buffer.h"
#include "core/profiler/capture/injected/nvtx_types.h"
#include "core/profiler/trace/details.h"
#include "core/profiler/trace/names.h"

#include <fmt/core.h>

#include <bit>
#include <fstream>
#include <unordered_map>

namespace ridgeline::capture {
namespace {

using namespace trace;

constexpr std::uint32_t largest_chunk = 2 << 20;
constexpr std::uint32_t no_stream = UINT32_MAX;

std::string payload_text(const Attributes& attributes) {
  const auto low = static_cast<std::uint32_t>(attributes.payload);
  switch (attributes.payload_type) {
  case nvtx::u64:
    return std::to_string(attributes.payload);
  case nvtx::i64:
    return std::to_string(static_cast<std::int64_t>(attributes.payload));
  case nvtx::f64:
    return fmt::format("{}", std::bit_cast<double>(attributes.payload));
  case nvtx::u32:
    return std::to_string(low);
  case nvtx::i32:
    return std::to_string(static_cast<std::int32_t>(low));
  case nvtx::f32:
    return fmt::format("{}", std::bit_cast<float>(low));
  default:
    return {};
  }
}

class EventBufferReader {
public:
  EventBufferReader(std::int64_t process, const Timebase& timebase, Builder& builder)
      : timebase_(timebase), builder_(builder), process_(builder.process(process)) {}

  // Names come first, since another thread's may be later in the file.
  void read_chunk(const ChunkHeader& header, std::span<const std::uint64_t> words, bool only_names) {
    Stream& stream = streams_[header.stream];
    stream.thread = header.thread;
    while (!words.empty() && Head::of(words.front()).type != Type::none) {
      const Head head = Head::of(words.front());
      const std::size_t count = words_after(head);
      if (count >= words.size()) {
        builder_.warn("parts of the capture that the program wrote over", only_names ? 0 : 1);
        return;
      }
      const std::span<const std::uint64_t> rest = words.subspan(1, count);
      words = words.subspan(1 + count);
      if (head.type == Type::text) {
        stream.slot(head) = {{reinterpret_cast<const char*>(rest.data()), head.value}};
      } else if (only_names) {
        read_name(stream, head, rest);
      } else {
        read_event(stream, head, rest);
      }
    }
  }

  void finish() {
    std::int64_t open = 0;
    for (auto& [number, stream] : streams_) {
      for (auto& [domain, stack] : stream.stacks) {
        for (Event& event : stack) {
          event.flags = Event::open;
          builder_.add(track_of(stream), event);
        }
        open += std::ssize(stack);
      }
    }
    for (auto& [id, range] : started_) {
      const auto end = ended_.find(id);
      range.event.flags = end == ended_.end()                  ? Event::open
                          : end->second.thread != range.thread ? Event::crossed
                                                               : 0;
      range.event.duration_ns = end == ended_.end() ? 0 : end->second.event.start_ns - range.event.start_ns;
      open += end == ended_.end() ? 1 : 0;
      builder_.add(builder_.track(process_, Role::loose, range.thread), range.event);
    }
    if (open > 0) {
      builder_.warn("ranges that never ended", open);
    }
    if (const auto strays =
            std::ranges::count_if(ended_, [&](const auto& end) { return !started_.contains(end.first); })) {
      builder_.warn("ends of ranges that their process never started", strays);
    }
  }

private:
  struct Slot {
    std::string text;
    TextId id = 0;
  };
  struct Stream {
    std::uint32_t thread = 0;
    std::optional<std::uint32_t> track;
    std::uint64_t ticks = 0;
    std::vector<Slot> slots;
    std::optional<Attributes> attributes; // For the next event.
    std::map<std::uint32_t, std::vector<Event>> stacks;

    Slot& slot(const Head& head) {
      slots.resize(std::max<std::size_t>(slots.size(), head.slot + 1));
      return slots[head.slot];
    }
  };
  struct Half {
    std::uint32_t thread;
    Event event;
  };

  static std::size_t words_after(const Head& head) {
    const bool has_word = head.type == Type::time || head.type == Type::start || head.type == Type::end;
    return head.type == Type::text         ? (std::size_t{head.value} + 7) / 8
           : head.type == Type::attributes ? sizeof(Attributes) / 8
           : head.type == Type::activity   ? sizeof(Activity) / 8
                                           : static_cast<std::size_t>(has_word);
  }

  template <typename T>
  static T held(std::span<const std::uint64_t> words) {
    T value;
    std::memcpy(static_cast<void*>(&value), words.data(), sizeof value);
    return value;
  }

  std::uint32_t track_of(Stream& stream) {
    return stream.track ? *stream.track
                        : stream.track.emplace(builder_.track(process_, Role::thread, stream.thread));
  }

  void read_name(Stream& stream, const Head& head, std::span<const std::uint64_t> rest) {
    if (head.type < Type::domain_name) {
      return;
    }
    const std::string& text = stream.slot(head).text;
    if (head.type == Type::domain_name) {
      domains_[head.domain] = builder_.group(text);
    } else if (head.type == Type::category_name) {
      categories_[{head.domain, head.value}] = text;
    } else if (head.type == Type::thread_name && (head.domain == 0 || !named_threads_[head.value])) {
      // The system's name for a thread has domain 1, and gives way to the program's.
      named_threads_[head.value] = head.domain == 0;
      builder_.name_thread(process_, head.value, text);
    } else if (head.type == Type::process_name) {
      builder_.process_at(process_).name = text;
    } else if (head.type == Type::warning) {
      builder_.warn(valid_utf8(text), head.value);
    } else if (head.type == Type::activity && held<Activity>(rest).kind == Activity::Kind::context) {
      contexts_[held<Activity>(rest).stream] = held<Activity>(rest).device;
    }
  }

  TextId detail_of(const Attributes& attributes, std::uint32_t domain) {
    Annotation annotation{.payload = payload_text(attributes)};
    if (attributes.has_colour != 0) {
      annotation.colour = attributes.colour;
    }
    if (attributes.category != 0) {
      const std::string& name = categories_[{domain, attributes.category}];
      annotation.category = name.empty() ? std::to_string(attributes.category) : name;
    }
    return builder_.detail(annotation_detail(annotation), true);
  }

  Event begin(Stream& stream, const Head& head, Kind kind, std::int64_t time_ns) {
    Slot& slot = stream.slot(head);
    slot.id = slot.id != 0 ? slot.id : builder_.name(slot.text);
    const std::optional<Attributes> attributes = std::exchange(stream.attributes, std::nullopt);
    return {.start_ns = time_ns,
            .name = slot.id,
            .detail = attributes ? detail_of(*attributes, head.domain) : 0,
            .kind = kind,
            .group = domains_[head.domain]};
  }

  void read_event(Stream& stream, const Head& head, std::span<const std::uint64_t> rest) {
    const bool is_timed = head.type >= Type::push && head.type <= Type::end;
    const std::int64_t time_ns = is_timed ? timebase_.of_ticks(stream.ticks += head.value) : 0;
    switch (head.type) {
    case Type::time:
      stream.ticks = rest.front();
      break;
    case Type::attributes:
      stream.attributes = held<Attributes>(rest);
      break;
    case Type::push:
      stream.stacks[head.domain].push_back(begin(stream, head, Kind::push_pop, time_ns));
      break;
    case Type::pop:
      if (std::vector<Event>& stack = stream.stacks[head.domain]; stack.empty()) {
        builder_.warn("pops with no range open");
      } else {
        stack.back().duration_ns = time_ns - stack.back().start_ns;
        builder_.add(track_of(stream), stack.back());
        stack.pop_back();
      }
      break;
    case Type::mark:
      builder_.add(track_of(stream), begin(stream, head, Kind::mark, time_ns));
      break;
    case Type::start:
      started_[rest.front()] = {stream.thread, begin(stream, head, Kind::start_end, time_ns)};
      break;
    case Type::end:
      ended_.try_emplace(rest.front(), Half{stream.thread, {.start_ns = time_ns}});
      break;
    case Type::activity:
      add_activity(held<Activity>(rest), stream.slot(head));
      break;
    default:
      break;
    }
  }

  void add_activity(const Activity& activity, Slot& slot) {
    using enum Activity::Kind;
    const auto& figures = activity.figures;
    if (activity.kind == device) {
      builder_.add_device({0, static_cast<std::int32_t>(activity.device), slot.text,
                           static_cast<int>(figures[0]), static_cast<int>(figures[1])});
    }
    if (activity.kind >= device) {
      return;
    }
    if (activity.start_ns <= 0 || activity.end_ns <= 0) {
      builder_.warn("GPU records that CUPTI could not time");
      return;
    }
    slot.id = slot.id != 0 ? slot.id : builder_.name(demangled(slot.text));
    Event event{timebase_.of_clock(activity.start_ns), activity.end_ns - activity.start_ns, slot.id, 0,
                activity.correlation};
    std::string detail;
    if (activity.kind == call) {
      event.kind = Kind::api;
      builder_.add(builder_.track(process_, Role::api, activity.stream), event);
      return;
    }
    if (activity.kind == kernel) {
      event.kind = Kind::kernel;
      detail = kernel_detail({{figures[0], figures[1], figures[2]},
                              {figures[3], figures[4], figures[5]},
                              figures[6],
                              figures[7],
                              figures[8] != 0});
    } else if (activity.kind == copy) {
      event.kind = Kind::copy;
      event.name = builder_.name(copy_name(figures[1]));
      // CUPTI numbers the kinds of memory from 1.
      detail = copy_detail(figures[0], memory_name(figures[2] - 1), memory_name(figures[3] - 1));
    } else if (activity.kind == memset) {
      event.kind = Kind::memset;
      event.name = builder_.name(memset_name);
      detail = memset_detail(figures[0], figures[1]);
    } else {
      event.kind = Kind::wait;
      event.name = builder_.name(wait_name(figures[0]));
    }
    event.detail = builder_.detail(detail, true);
    const bool waits = activity.kind == wait;
    builder_.add(
        builder_.track(process_, waits ? Role::stream_notes : Role::stream,
                       activity.stream == no_stream ? std::int64_t{-1} : activity.stream,
                       static_cast<std::int32_t>(waits ? contexts_[activity.device] : activity.device)),
        event);
  }

  const Timebase& timebase_;
  Builder& builder_;
  std::uint32_t process_;
  std::map<std::uint32_t, Stream> streams_;
  std::map<std::uint32_t, std::uint16_t> domains_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::string> categories_;
  std::map<std::uint32_t, bool> named_threads_;
  std::map<std::uint32_t, std::uint32_t> contexts_; // The device of each.
  std::unordered_map<std::uint64_t, Half> started_;
  std::unordered_map<std::uint64_t, Half> ended_;
};

} // namespace

void read_event_buffer(const std::filesystem::path& path, const Timebase& timebase, Builder& builder) {
  const std::optional<std::int64_t> process = parse_integer(path.stem().string());
  if (!process) {
    return;
  }
  const std::string ending = path.extension().string();
  const Timebase own =
      ending.starts_with(remote_ending)
          ? timebase.of_other_clock(
                parse_integer(ending.substr(std::string_view(remote_ending).size())).value_or(0))
          : timebase;
  EventBufferReader reader(*process, own, builder);
  // A child that outlives the program may still be writing, so the second pass ends where the first did.
  const auto size = static_cast<std::int64_t>(std::filesystem::file_size(path));
  std::vector<std::uint64_t> words;
  for (const bool only_names : {true, false}) {
    std::ifstream file(path, std::ios::binary);
    ChunkHeader header;
    for (std::int64_t at = 0;
         at < size && file.seekg(at).read(reinterpret_cast<char*>(&header), sizeof header);
         at += header.bytes) {
      // A chunk that was reserved and never begun is zeros.
      if (header.magic != ChunkHeader::expected || header.bytes < page_bytes ||
          header.bytes > largest_chunk) {
        header.bytes = page_bytes;
        continue;
      }
      words.assign((header.bytes - sizeof header) / 8, 0);
      file.read(reinterpret_cast<char*>(words.data()), std::ssize(words) * 8);
      reader.read_chunk(header, words, only_names);
    }
  }
  reader.finish();
}

} // namespace ridgeline::capture
