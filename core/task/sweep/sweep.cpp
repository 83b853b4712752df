#include "core/task/sweep/sweep.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/task/keys.h"
#include "core/task/sweep/sweep_source.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace ridgeline {
namespace {

using List = Sweep::List;

constexpr std::size_t max_values = 64;
constexpr double max_array_bytes = 0x1p40;

List doubling(std::int64_t first, std::int64_t last, std::int64_t factor = 2) {
  List values;
  for (std::int64_t value = first; value <= last; value *= factor) {
    values.push_back(value);
  }
  return values;
}

List tidy(List values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

// "8,16,48", in which "8..64" stands for the doublings from one to the other.
List parse_list(const std::string& key, const std::string& text) {
  List values;
  for (const std::string& word : split(text, ',')) {
    const std::size_t dots = word.find("..");
    const std::int64_t first = parse_size(key, word.substr(0, dots));
    std::ranges::copy(
        doubling(first, dots == std::string::npos ? first : parse_size(key, word.substr(dots + 2), first)),
        std::back_inserter(values));
  }
  if (values = tidy(values); values.size() > max_values) {
    throw InputError(fmt::format("{} may have up to {} values", key, max_values));
  }
  return values;
}

std::string text_of(const List& values) {
  std::vector<std::string> words;
  std::ranges::transform(values, std::back_inserter(words), [](auto value) { return std::to_string(value); });
  return join(words, ",");
}

std::size_t position_of(const std::string& kind, const std::string& name,
                        const std::vector<std::string>& known) {
  const auto found = std::ranges::find(known, name);
  if (found == known.end()) {
    throw InputError(unknown_name(kind, name, known));
  }
  return found - known.begin();
}

void fit_cpu(Sweep& sweep, const Target& target) {
  const std::int64_t threads = target.threads;
  // A register holds the 16-bit types as f32 while it adds them.
  const bool widens =
      is_real(sweep.type) && (sweep.pattern == Pattern::sum || sweep.pattern == Pattern::triad);
  const int size = std::max(size_of(sweep.type), widens ? 4 : 1);
  const std::int64_t lanes = target.vector_bytes() / size;
  sweep.tx = sweep.is_grid() ? doubling(1, threads, threads > 16 ? 4 : 2) : List{1};
  sweep.tx.push_back(threads);
  sweep.tx = tidy(sweep.tx);
  sweep.bx = doubling(threads, 64 * threads, 4);
  sweep.vec = sweep.is_grid() ? tidy({std::max(1, 4 / size), 16 / size, lanes}) : List{lanes};
}

void fit_gpu(Sweep& sweep, const Gpu& gpu) {
  sweep.bx = doubling(8, 256);
  sweep.tx = doubling(32, 1024);
  sweep.vec = {1, 2, 4};
  if (sweep.pattern == Pattern::cache) {
    // All blocks must run at once, or only a part of the working set is in use at a time.
    sweep.bx = {std::int64_t{gpu.compute_units} * (gpu.is_cpu ? 1 : 4)};
    sweep.tx = {gpu.is_cpu ? 1 : std::min<std::int64_t>(256, gpu.max_threads)};
    sweep.vec = {gpu.is_cpu ? 16 : 4};
  }
}

// `room` is the bytes that one array may have.
void fit_sizes(Sweep& sweep, const Target& target, std::int64_t room) {
  const std::int64_t past_caches = std::clamp<std::int64_t>(8 * target.l3_bytes, 256 << 20, 1 << 30);
  if (sweep.is_grid()) {
    // A CPU's memory is slow enough that more would only cost time.
    room = target.gpu ? room : std::min({room, past_caches, std::int64_t{512} << 20});
    sweep.xo = 1024;
    sweep.k = sweep.pattern == Pattern::sum || sweep.pattern == Pattern::read ? 64 : 16;
    sweep.xi = 4096;
    while (sweep.xo > 1 && sweep.xo * sweep.k * sweep.xi * size_of(sweep.type) > room) {
      sweep.xo /= 2;
    }
  } else if (sweep.pattern == Pattern::transfer) {
    sweep.kib = doubling(4, std::min<std::int64_t>(256 << 20, room) >> 10, 4);
  } else {
    sweep.kib = doubling(8, std::min(past_caches, room) >> 10);
    std::ranges::copy(doubling(12, sweep.kib.back()), std::back_inserter(sweep.kib));
    sweep.kib = tidy(sweep.kib);
  }
}

void check(const Sweep& sweep) {
  const std::int64_t max_lanes = sweep.language == Language::c ? 64 : 16;
  for (const std::int64_t lanes : sweep.vec) {
    if (!std::has_single_bit(static_cast<std::uint64_t>(lanes)) || lanes > max_lanes) {
      throw InputError(fmt::format("vec must be a power of two up to {}, not {}", max_lanes, lanes));
    }
  }
  if (sweep.pattern == Pattern::cache && sweep.vec.size() * sweep.bx.size() > 1) {
    throw InputError("the cache pattern takes one value of vec, and one of bx");
  }
  if (static_cast<double>(sweep.xo) * static_cast<double>(sweep.k) * static_cast<double>(sweep.xi) *
              size_of(sweep.type) >
          max_array_bytes ||
      (!sweep.is_grid() && sweep.kib.back() > 4 << 20)) {
    throw InputError(sweep.is_grid() ? "xo × k × xi elements may take up to 1 TiB"
                                     : "kib may be up to 4 GiB");
  }
}

} // namespace

const std::vector<PatternEntry>& patterns() {
  static const std::vector<std::string> grid{"dtype", "xo", "k", "xi", "bx", "tx", "vec"};
  static const std::vector<PatternEntry> table{
      {"sum", "B[xo,xi] = Σₖ A[xo,k,xi]", grid},
      {"read", "Reads A[xo,k,xi] into a checksum", grid},
      {"write", "B[xo,k,xi] = 1", grid},
      {"copy", "B[xo,k,xi] = A[xo,k,xi]", grid},
      {"triad", "B = A + 3 × C, each [xo,k,xi]", grid},
      {"cache",
       "Reads working sets of rising size, which shows each cache level",
       {"kib", "bx", "tx", "vec"}},
      {"transfer", "Copies between host and device, from pinned and pageable memory", {"kib"}},
  };
  return table;
}

std::vector<std::string> sweep_type_names() {
  return {"f32", "f64", "f16", "bf16", "i32", "i8", "u8"};
}

std::vector<Knob> Sweep::knobs() const {
  const auto knob = [](const char* name, const List& values, const char* help) {
    return Knob{name, {values.begin(), values.end()}, help};
  };
  const bool on_cpu = language == Language::c;
  const Knob threads = knob("tx", tx, on_cpu ? "Threads" : "Threads in a block");
  if (is_grid()) {
    return {knob("vec", vec, "Vector lanes"), knob("bx", bx, on_cpu ? "Chunks of xo" : "Blocks along xo"),
            threads};
  }
  if (pattern == Pattern::cache) {
    return {threads, knob("kib", kib, "The working set, in KiB")};
  }
  return {{"direction", {"to_device", "to_host"}, "Where the copy goes"},
          {"memory", {"pinned", "pageable"}, "The host's memory"},
          knob("kib", kib, "The copy, in KiB")};
}

SweepPoint point_of(const Sweep& sweep, const Config& config) {
  if (sweep.is_grid()) {
    return {.bx = sweep.bx.at(config.at(1)), .tx = sweep.tx.at(config.at(2)), .vec = sweep.vec.at(config[0])};
  }
  if (sweep.pattern == Pattern::cache) {
    const std::int64_t tx = sweep.tx.at(config.at(0));
    return {sweep.language == Language::c ? tx : sweep.bx[0], tx, sweep.vec[0], sweep.kib.at(config.at(1))};
  }
  return {.kib = sweep.kib.at(config.at(2)), .to_device = config[0] == 0, .pinned = config[1] == 0};
}

Sweep make_sweep(const Keys& keys, const Target& target, std::int64_t memory_bytes) {
  std::vector<std::string> names;
  std::ranges::transform(patterns(), std::back_inserter(names), &PatternEntry::name);
  const std::size_t position =
      keys.contains("pattern") ? position_of("pattern", keys.at("pattern"), names) : 0;
  Sweep sweep{.pattern = static_cast<Pattern>(position),
              .language = target.gpu ? generated_language(target.gpu->api) : Language::c,
              .lockstep = target.gpu && target.gpu->is_cpu};
  const std::vector<std::string>& taken = patterns()[position].keys;
  for (const auto& [name, value] : keys) {
    if (name != "pattern" && std::ranges::count(taken, name) == 0) {
      throw InputError(
          fmt::format("the {} pattern has no {}; it takes {}", names[position], name, join(taken, ", ")));
    }
  }
  if (sweep.pattern == Pattern::transfer && !target.gpu) {
    throw InputError(
        "the transfer pattern copies between host and device; choose a cuda or an opencl device");
  }
  if (keys.contains("dtype")) {
    position_of("dtype", keys.at("dtype"), sweep_type_names());
    sweep.type = parse_type(keys.at("dtype")).value();
  }
  target.gpu ? fit_gpu(sweep, *target.gpu) : fit_cpu(sweep, target);
  std::int64_t room =
      std::max<std::int64_t>(memory_bytes / (sweep.pattern <= Pattern::read ? 3 : 8), 1 << 20);
  if (target.gpu && target.gpu->max_buffer_bytes > 0) {
    room = std::min(room, target.gpu->max_buffer_bytes);
  }
  fit_sizes(sweep, target, room);
  if (!sweep.is_grid() && !target.gpu) {
    sweep.bx = {1}; // Each thread has one share.
  }
  for (const auto& [name, size] : {std::pair("xo", &sweep.xo), {"k", &sweep.k}, {"xi", &sweep.xi}}) {
    *size = keys.contains(name) ? parse_size(name, keys.at(name)) : *size;
  }
  for (const auto& [name, list] :
       {std::pair("bx", &sweep.bx), {"tx", &sweep.tx}, {"vec", &sweep.vec}, {"kib", &sweep.kib}}) {
    *list = keys.contains(name) ? parse_list(name, keys.at(name)) : *list;
  }
  check(sweep);
  return sweep;
}

Sweep parse_sweep(Keys keys) {
  const auto language = keys.extract("language");
  if (!language) {
    throw InputError("a sweep starts with `ridgeline bandwidth`, which fits its keys to the device");
  }
  const std::size_t position = position_of("language", language.mapped(), {"c", "cuda", "opencl"});
  Target target;
  if (position > 0) {
    target.gpu = {.api = position == 1 ? GpuApi::cuda : GpuApi::opencl, .is_cpu = keys.erase("lockstep") > 0};
  }
  return make_sweep(keys, target, INT64_MAX);
}

std::optional<Sweep> sweep_of(const std::string& task) {
  if (!task.starts_with(std::string(sweep_name) + " ")) {
    return std::nullopt;
  }
  Keys keys;
  for (const std::string& word : split(task.substr(task.find(' ') + 1), ' ')) {
    keys[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
  }
  return parse_sweep(keys);
}

Task sweep_task(const Sweep& sweep) {
  const PatternEntry& pattern = patterns()[static_cast<std::size_t>(sweep.pattern)];
  const Keys all{{"dtype", to_string(sweep.type)}, {"xo", std::to_string(sweep.xo)},
                 {"k", std::to_string(sweep.k)},   {"xi", std::to_string(sweep.xi)},
                 {"bx", text_of(sweep.bx)},        {"tx", text_of(sweep.tx)},
                 {"vec", text_of(sweep.vec)},      {"kib", text_of(sweep.kib)}};
  Task task{.op = sweep_name,
            .keys = {{"pattern", pattern.name}},
            .text = fmt::format("{} pattern={} language={}{}", sweep_name, pattern.name,
                                to_string(sweep.language), sweep.lockstep ? " lockstep=1" : ""),
            .title = fmt::format("{} {}", sweep_name, pattern.name)};
  for (const std::string& key : pattern.keys) {
    task.text += fmt::format(" {}={}", key, task.keys[key] = all.at(key));
  }
  if (sweep.is_grid()) {
    task.title += fmt::format(" {} {}×{}×{}", to_string(sweep.type), sweep.xo, sweep.k, sweep.xi);
  }
  task.body = std::make_shared<const SourceKernel>(sweep_kernel(sweep));
  return task;
}

} // namespace ridgeline
