#include "core/task/sweep/sweep_source.h"

#include "core/base/integer.h"
#include "core/task/user_kernel/description.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace ridgeline {
namespace {

// Past this, what is written would not stay in a cache anyway.
constexpr std::int64_t streaming_bytes = 64 << 20;

// The cache pattern's loop, which each of a point's bx parts runs `steps` times over its share of the units.
struct Loop {
  std::int64_t unit_bytes = 0;
  std::int64_t units = 0;
  std::int64_t steps = 0;
};

Loop loop_of(const Sweep& sweep, const SweepPoint& point) {
  const bool on_cpu = sweep.language == Language::c || sweep.lockstep;
  const std::int64_t unit_bytes = (sweep.language == Language::c ? 8 : point.tx) * point.vec * 4;
  const std::int64_t units = ceil_div(point.kib << 10, unit_bytes);
  // Enough passes that the first, which fills the cache, hardly counts.
  const std::int64_t minimum = ceil_div(std::int64_t{on_cpu ? 256 : 2048} << 20, unit_bytes * point.bx);
  return {unit_bytes, units, round_up(minimum, ceil_div(units, point.bx))};
}

// Only `sum` and `triad` of real numbers need more than the bits, and whole numbers wrap.
Type stored_type(const Sweep& sweep) {
  if (is_real(sweep.type) && (sweep.pattern == Pattern::sum || sweep.pattern == Pattern::triad)) {
    return sweep.type;
  }
  return parse_type(fmt::format("u{}", 8 * size_of(sweep.type))).value();
}

std::string type_macros(Type type, Language language) {
  static const std::map<Type, std::pair<const char*, const char*>> names{
      {Type::u8, {"unsigned char", "uchar"}}, {Type::u16, {"unsigned short", "ushort"}},
      {Type::u32, {"unsigned", "uint"}},      {Type::u64, {"unsigned long", "ulong"}},
      {Type::f32, {"float", "float"}},        {Type::f64, {"double", "double"}}};
  const bool narrow = type == Type::f16 || type == Type::bf16;
  const auto& [in_c, in_opencl] = names.at(narrow ? Type::u16 : type);
  const char* stored = language == Language::opencl                   ? in_opencl
                       : language == Language::c && type == Type::f16 ? "_Float16"
                                                                      : in_c;
  return fmt::format(
      "{}#define T {}\n#define S {}\n#define F16 {:d}\n#define BF16 {:d}\n#define WHOLE {:d}\n",
      language == Language::opencl && type == Type::f64 ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
                                                        : "",
      stored, narrow ? "float" : stored, type == Type::f16, type == Type::bf16, !is_real(type));
}

// What `write`, `copy` and `triad` take and store.
std::string map_macros(const Sweep& sweep) {
  const bool triad = sweep.pattern == Pattern::triad;
  const bool write = sweep.pattern == Pattern::write;
  const std::string space = sweep.language == Language::c ? "" : "GLOBAL ";
  return fmt::format("#define ARRAYS {}{}{}T* restrict b\n#define VALUE(read, at, one) ({})\n",
                     write ? "" : space + "const T* restrict a, ",
                     triad ? space + "const T* restrict c, " : "", space,
                     write   ? "one"
                     : triad ? "read(a + (at)) + (S)3 * read(c + (at))"
                             : "read(a + (at))");
}

std::string source_of(const Sweep& sweep) {
  const bool on_cpu = sweep.language == Language::c;
  const PatternEntry& pattern = patterns()[static_cast<std::size_t>(sweep.pattern)];
  if (sweep.pattern == Pattern::transfer) {
    return fmt::format("/* The driver makes the copy, so no kernel runs. */\n{} unsigned char* a) {{}}\n",
                       sweep.language == Language::cuda ? "extern \"C\" __global__ void sweep(const"
                                                        : "__kernel void sweep(__global const");
  }
  std::string text =
      fmt::format("/* {} */\n", pattern.summary) + type_macros(stored_type(sweep), sweep.language);
  if (sweep.is_grid()) {
    text += fmt::format("#define XO {}L\n#define K {}L\n#define XI {}L\n", sweep.xo, sweep.k, sweep.xi);
    text += on_cpu ? fmt::format("#define STREAMING {:d}\n", bytes_of(sweep, {}) > streaming_bytes) : "";
  }
  text += sweep.lockstep ? "#define LOCKSTEP 1\n" : "";
  const bool maps = sweep.pattern >= Pattern::write && sweep.is_grid();
  text += (maps ? map_macros(sweep) : "") + "\n";
  text += sweep_texts().at(to_string(sweep.language) + std::string("_types"));
  text += !on_cpu && sweep.is_grid() ? sweep_texts().at("gpu_rows") : "";
  text += sweep_texts().at(std::string(on_cpu ? "c_" : "gpu_") + (maps ? "map" : pattern.name));
  return text;
}

std::vector<Buffer> buffers_of(const Sweep& sweep) {
  using Fill = Buffer::Fill;
  const Type type = stored_type(sweep);
  const std::int64_t count = sweep.xo * sweep.k * sweep.xi;
  const auto input = [&](const char* name) {
    const long double high = is_real(type) ? 1 : std::ldexp(1.0L, std::min(8 * size_of(type), 31));
    return Buffer{.name = name, .type = type, .count = count, .low = 0, .high = high};
  };
  const auto output = [&](std::int64_t elements) {
    return Buffer{"b", type, elements, Buffer::Role::output, Fill::none};
  };
  const auto counters = [](const char* name, std::int64_t elements) {
    return Buffer{name, Type::u32, elements, Buffer::Role::output, Fill::value, 0};
  };
  switch (sweep.pattern) {
  case Pattern::sum:
    return {input("a"), output(sweep.xo * sweep.xi)};
  case Pattern::read:
    return {input("a"), counters("b", sweep.language == Language::c ? 1 : sweep.xi)};
  case Pattern::write:
    return {output(count)};
  case Pattern::copy:
    return {input("a"), output(count)};
  case Pattern::triad:
    return {input("a"), input("c"), output(count)};
  case Pattern::cache:
    // With room for a last unit that is not whole.
    return {{"a", Type::u32,
             (sweep.kib.back() << 8) + std::max<std::int64_t>(sweep.tx.back(), 8) * sweep.vec[0],
             Buffer::Role::input, Fill::value, 1},
            counters("faults", 1)};
  case Pattern::transfer:
    break;
  }
  return {{"a", Type::u8, sweep.kib.back() << 10, Buffer::Role::input, Fill::value, 1}};
}

void add_loop_arguments(const Sweep& sweep, SourceKernel& kernel) {
  for (const auto& [name, member] : {std::pair("units", &Loop::units), {"steps", &Loop::steps}}) {
    kernel.parameters.push_back({.name = name,
                                 .kind = Operand::Kind::scalar,
                                 .type = Type::i64,
                                 .value = [sweep, which = member](const Config& config) -> long double {
                                   return loop_of(sweep, point_of(sweep, config)).*which;
                                 }});
  }
  kernel.macros = {{"vec", std::to_string(sweep.vec[0])}, {"bx", std::to_string(sweep.bx[0])}};
}

Geometry plain_geometry(const Sweep& sweep) {
  if (!sweep.is_grid()) {
    return {};
  }
  return sweep.language == Language::c ? Geometry{{sweep.xo, 1, 1}}
                                       : Geometry{{ceil_div(sweep.xo * sweep.xi, 64), 1, 1}, {64, 1, 1}};
}

} // namespace

std::int64_t blocks_of(const Sweep& sweep, const SweepPoint& point) {
  return sweep.is_grid() ? point.bx * ceil_div(sweep.xi, point.tx * point.vec) : point.bx;
}

std::int64_t bytes_of(const Sweep& sweep, const SweepPoint& point) {
  const std::int64_t plane = sweep.xo * sweep.xi * size_of(sweep.type);
  switch (sweep.pattern) {
  case Pattern::sum:
    return plane * (sweep.k + 1);
  case Pattern::read:
  case Pattern::write:
    return plane * sweep.k;
  case Pattern::copy:
    return plane * sweep.k * 2;
  case Pattern::triad:
    return plane * sweep.k * 3;
  case Pattern::cache:
    return loop_of(sweep, point).unit_bytes * loop_of(sweep, point).steps * point.bx;
  case Pattern::transfer:
    break;
  }
  return point.kib << 10;
}

SourceKernel sweep_kernel(const Sweep& sweep) {
  const bool on_cpu = sweep.language == Language::c;
  SourceKernel kernel{.language = sweep.language,
                      .path = on_cpu                             ? "bandwidth.c"
                              : sweep.language == Language::cuda ? "bandwidth.cu"
                                                                 : "bandwidth.cl",
                      .source = source_of(sweep),
                      .space = Space(sweep.knobs()),
                      .usual = Config(sweep.knobs().size(), 0),
                      .call = {.name = "sweep"},
                      .test_data = {.buffers = buffers_of(sweep)}};
  const std::string before = kernel.source.substr(0, kernel.source.find("void sweep("));
  kernel.call.line = 1 + static_cast<int>(std::ranges::count(before, '\n'));
  kernel.fingerprint = fingerprint_of(kernel.source);
  if (on_cpu) {
    // `vec` alone says how wide the loads are, and no loop becomes a call of memcpy.
    kernel.flags = {"-fno-tree-vectorize", "-fno-tree-slp-vectorize", "-fno-builtin", "-Wno-psabi"};
  }
  for (const Buffer& buffer : kernel.test_data.buffers) {
    kernel.parameters.push_back(
        {.name = buffer.name, .buffer = static_cast<int>(kernel.parameters.size()), .type = buffer.type});
  }
  kernel.bytes = [sweep](const Config& config) {
    return static_cast<double>(bytes_of(sweep, point_of(sweep, config)));
  };
  if (sweep.pattern == Pattern::transfer) {
    kernel.call.geometry = [](const Config&) { return Geometry(); };
    kernel.copy = [sweep](const Config& config) {
      const SweepPoint point = point_of(sweep, config);
      return Copy{point.to_device, point.pinned, point.kib << 10};
    };
    return kernel;
  }
  if (sweep.pattern == Pattern::cache) {
    add_loop_arguments(sweep, kernel);
  }
  kernel.call.geometry = [sweep, on_cpu](const Config& config) {
    const SweepPoint point = point_of(sweep, config);
    return Geometry{{on_cpu ? point.bx : blocks_of(sweep, point), 1, 1}, {point.tx, 1, 1}};
  };
  kernel.reference = {.name = "plain",
                      .geometry = [plain = plain_geometry(sweep)](const Config&) { return plain; }};
  return kernel;
}

} // namespace ridgeline
