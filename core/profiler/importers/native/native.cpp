// Ridgeline's own trace file, which docs/traces.md describes. It is mapped, so opening one costs the same at
// any size; the events come last, so one that is cut short loses only some of those.
#include "core/base/error.h"
#include "core/base/files/file.h"
#include "core/profiler/importers/traces.h"
#include "core/profiler/trace/builder.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

namespace ridgeline::trace {

// NOLINTBEGIN: the names are the JSON library's.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Process, id, name, scope, source)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Device, source, id, name, architecture, multiprocessors)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Warning, text, count)
// NOLINTEND

} // namespace ridgeline::trace

namespace ridgeline::importers {
namespace {

using namespace trace;
using Json = nlohmann::json;

constexpr int format_version = 1;

std::uint64_t padded(std::uint64_t bytes) {
  return (bytes + 7) / 8 * 8;
}

template <typename T>
void write_array(DraftFile& file, std::span<const T> items) {
  file.write({reinterpret_cast<const char*>(items.data()), items.size_bytes()});
  file.write(std::string(padded(items.size_bytes()) - items.size_bytes(), ' '));
}

// Hands out the file's arrays in order.
class Arrays {
public:
  explicit Arrays(std::string_view bytes) : rest_(bytes) {}

  template <typename T>
  std::span<const T> take(std::uint64_t count) {
    const std::span items(reinterpret_cast<const T*>(rest_.data()),
                          std::min<std::uint64_t>(count, rest_.size() / sizeof(T)));
    rest_.remove_prefix(items.size() < count ? rest_.size()
                                             : std::min(padded(items.size_bytes()), rest_.size()));
    return items;
  }

private:
  std::string_view rest_;
};

std::pair<std::shared_ptr<const void>, std::size_t> map_file(const std::filesystem::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  void* start = file && fstat(file.get(), &status) == 0
                    ? mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, file.get(), 0)
                    : MAP_FAILED;
  if (start == MAP_FAILED) {
    throw InputError(fmt::format("cannot read {}: {}", path.string(), std::strerror(errno)));
  }
  const auto bytes = static_cast<std::size_t>(status.st_size);
  return {{start, [bytes](void* mapped) { munmap(mapped, bytes); }}, bytes};
}

// Gives how many events the file lacks.
std::uint64_t read_tracks(const Json& listed, Arrays& arrays, Trace& trace,
                          const std::function<InputError(const char*)>& damaged) {
  std::uint64_t lost = 0;
  for (const Json& entry : listed) {
    Track track{entry.at("process"), entry.at("role"), entry.at("id"), entry.at("device"), entry.at("name")};
    if (track.process >= trace.processes.size() || track.role > Role::stream_notes) {
      throw damaged("a track is of no process or of no known kind");
    }
    track.samples = arrays.take<Sample>(entry.at("samples"));
    for (const std::uint64_t count : entry.at("lanes")) {
      const auto blocks = arrays.take<Block>(count / block_events + (count % block_events > 0 ? 1 : 0));
      const auto events = arrays.take<Event>(count);
      lost += count - events.size();
      if (!events.empty()) {
        track.lanes.push_back({events, blocks.first((events.size() + block_events - 1) / block_events)});
      }
    }
    trace.tracks.push_back(std::move(track));
  }
  return lost;
}

} // namespace

void write_native(const Trace& trace, const std::filesystem::path& path, const Overwrite& overwrite) {
  Json header{{"format_version", format_version}, {"origin_unix_ns", trace.origin_unix_ns},
              {"first_ns", trace.first_ns},       {"last_ns", trace.last_ns},
              {"processes", trace.processes},     {"devices", trace.devices},
              {"groups", trace.groups},           {"warnings", trace.warnings},
              {"texts", trace.text_ends.size()},  {"text_bytes", trace.text_bytes.size()},
              {"arrows", trace.arrows.size()},    {"tracks", Json::array()}};
  for (const Track& track : trace.tracks) {
    std::vector<std::size_t> lanes;
    std::ranges::transform(track.lanes, std::back_inserter(lanes),
                           [](const Lane& lane) { return lane.events.size(); });
    header["tracks"].push_back({{"process", track.process},
                                {"role", track.role},
                                {"id", track.id},
                                {"device", track.device},
                                {"name", track.name},
                                {"samples", track.samples.size()},
                                {"lanes", lanes}});
  }
  const std::string text = header.dump(-1, ' ', false, Json::error_handler_t::replace);
  Outputs outputs(overwrite);
  DraftFile& file = outputs.add(path);
  file.write(native_magic);
  write_array<std::uint64_t>(file, std::array{text.size()});
  write_array<char>(file, text);
  write_array(file, trace.text_ends);
  write_array<char>(file, trace.text_bytes);
  write_array(file, trace.arrows);
  for (const Track& track : trace.tracks) {
    write_array(file, track.samples);
    for (const Lane& lane : track.lanes) {
      write_array(file, lane.blocks);
      write_array(file, lane.events);
    }
  }
  outputs.commit();
}

Trace read_native(const std::filesystem::path& path) {
  const auto [mapping, bytes] = map_file(path);
  Arrays arrays({static_cast<const char*>(mapping.get()), bytes});
  arrays.take<char>(native_magic.size());
  const auto length = arrays.take<std::uint64_t>(1);
  const auto text = arrays.take<char>(length.empty() ? 0 : length.front());
  const auto damaged = [&](const char* cause) {
    return InputError(fmt::format("{} is cut short or damaged in its header, so none of it can be read: {}",
                                  path.string(), cause));
  };
  try {
    const Json header = Json::parse(text.begin(), text.end());
    if (header.at("format_version") > format_version) {
      throw InputError(fmt::format("{} is from a newer Ridgeline; upgrade to read it", path.string()));
    }
    Trace trace{header.at("origin_unix_ns"), header.at("first_ns"), header.at("last_ns"),
                header.at("processes"), header.at("devices")};
    if (trace.first_ns < -farthest_ns || trace.last_ns < trace.first_ns || trace.last_ns > farthest_ns) {
      throw damaged("its times are impossible");
    }
    header.at("groups").get_to(trace.groups);
    header.at("warnings").get_to(trace.warnings);
    trace.text_ends = arrays.take<std::uint64_t>(header.at("texts"));
    const auto text_bytes = arrays.take<char>(header.at("text_bytes"));
    trace.text_bytes = {text_bytes.data(), text_bytes.size()};
    trace.arrows = arrays.take<Arrow>(header.at("arrows"));
    trace.storage = mapping;
    if (const std::uint64_t lost = read_tracks(header.at("tracks"), arrays, trace, damaged); lost > 0) {
      trace.warnings.push_back(
          {"events lost because the file is cut short", static_cast<std::int64_t>(lost)});
    }
    return trace;
  } catch (const Json::exception& error) {
    throw damaged(error.what());
  }
}

} // namespace ridgeline::importers
