#include "core/compiler/codegen/c/transfer.h"
#include "core/compiler/codegen/c/formula.h"

namespace ridgeline::codegen::gpu {
namespace {

constexpr const char* cuda_convert = R"(template <typename To, typename From, int N>
__device__ inline Vec<To, N> convert(const Vec<From, N> from) {
  Vec<To, N> to;
#pragma unroll
  for (int lane = 0; lane < N; ++lane) {
    to.s[lane] = To(from.s[lane]);
  }
  return to;
})";

constexpr const char* cuda_saturate = R"(// Rounds to the nearest, ties to even, within the range of a byte.
template <typename To>
__device__ inline To saturate(float x) {
  const float low = To(-1) < 0 ? -128.0f : 0.0f;
  return To(rintf(fminf(fmaxf(x, low), low + 255.0f)));
})";

constexpr const char* cuda_saturate_lanes = R"(template <typename To, int N>
__device__ inline Vec<To, N> saturate(const Vec<float, N> from) {
  Vec<To, N> to;
#pragma unroll
  for (int lane = 0; lane < N; ++lane) {
    to.s[lane] = saturate<To>(from.s[lane]);
  }
  return to;
})";

constexpr const char* opencl_to_bf16 = R"(// Rounds to the nearest, ties to even.
static inline ushort{0} to_bfloat{0}(float{0} x) {{
  const uint{0} bits = as_uint{0}(x);
  return convert_ushort{0}(isnan(x) ? (uint{0})(0x7fc0u) : (bits + 0x7fffu + (bits >> 16 & 1u)) >> 16);
}})";

constexpr const char* opencl_round_to_f16 = R"(static inline float{0} round_to_half{0}(float{0} x) {{
  ushort bits[{1}];
  vstore_half{0}_rte(x, 0, (half*)bits);
  return vload_half{0}(0, (const half*)bits);
}})";

std::string suffix(std::int64_t width) {
  return width > 1 ? std::to_string(width) : "";
}

std::string cuda_converted(Writer& out, const std::string& value, Type from, Type to, std::int64_t width) {
  if (from == to) {
    return value;
  }
  if (is_integer(to) && !is_integer(from)) {
    out.require(cuda_saturate);
    if (width > 1) {
      out.require(cuda_saturate_lanes);
    }
    return fmt::format("saturate<{}>({})", out.type(to), value);
  }
  if (width == 1) {
    return fmt::format(fmt::runtime(is_integer(to) ? "({})({})" : "{}({})"), out.type(to), value);
  }
  out.require(cuda_convert);
  return fmt::format("convert<{}>({})", out.type(to), value);
}

std::string element(Writer& out, const Run& run, Register like, const char* qualifier) {
  const std::string first = fmt::format("{}[{}]", run.array.name, run.offset);
  const char* space = out.is_cuda() ? "" : run.array.is_shared ? "__local " : "__global ";
  like.type = run.array.type;
  return like.width == 1 ? first
                         : fmt::format("*({}{}{}*)&{}", space, qualifier, type_text(out, like), first);
}

} // namespace

std::string type_text(Writer& out, const Register& of) {
  return !of.is_words ? out.type(of.type, of.width) : "uint" + std::to_string(of.width / 2);
}

std::string zero_text(Writer& out, const Register& into) {
  if (out.is_cuda() && (into.width > 1 || is_half(into.type))) {
    return type_text(out, into) + "()";
  }
  return Formula(out, into.type, into.width).number(0);
}

std::string read_text(Writer& out, const Run& run, const Register& into) {
  if (run.array.is_iota) {
    return fmt::format("(int)({})", run.offset);
  }
  if (out.is_cuda()) {
    return cuda_converted(out, element(out, run, into, "const "), run.array.type, into.type, into.width);
  }
  const std::string n = suffix(into.width);
  if (run.array.type == Type::f16) {
    return fmt::format("vload_half{}(0, {} + ({}))", n, run.array.name, run.offset);
  }
  const std::string raw = run.is_aligned ? element(out, run, into, "const ")
                                         : fmt::format("vload{}(0, &{}[{}])", n, run.array.name, run.offset);
  if (is_integer(run.array.type) && run.array.type != into.type) {
    return fmt::format("convert_{}({})", out.type(into.type, into.width), raw);
  }
  return run.array.type == Type::bf16 ? fmt::format("as_float{0}(convert_uint{0}({1}) << 16)", n, raw) : raw;
}

std::string rounded_text(Writer& out, const std::string& value, Type to, std::int64_t width) {
  if (out.is_cuda()) {
    return fmt::format("float({}({}))", out.type(to), value);
  }
  const std::string n = suffix(width);
  out.require(fmt::format(fmt::runtime(to == Type::f16 ? opencl_round_to_f16 : opencl_to_bf16), n, width));
  return to == Type::f16 ? fmt::format("round_to_half{}({})", n, value)
                         : fmt::format("as_float{0}(convert_uint{0}(to_bfloat{0}({1})) << 16)", n, value);
}

std::string write_text(Writer& out, const Run& run, const Register& from) {
  if (out.is_cuda()) {
    const std::string target = element(out, run, from, "");
    return fmt::format("{} = {};", target,
                       cuda_converted(out, from.name, from.type, run.array.type, from.width));
  }
  const std::string n = suffix(from.width);
  if (run.array.type == Type::f16) {
    return fmt::format("vstore_half{}_rte({}, 0, {} + ({}));", n, from.name, run.array.name, run.offset);
  }
  std::string raw = from.name;
  if (run.array.type == Type::bf16) {
    out.require(fmt::format(opencl_to_bf16, n));
    raw = fmt::format("to_bfloat{}({})", n, from.name);
  } else if (run.array.type != from.type) {
    raw = fmt::format("convert_{}{}({})", out.type(run.array.type, from.width),
                      is_integer(from.type) || !is_integer(run.array.type) ? "" : "_sat_rte", from.name);
  }
  return run.is_aligned ? fmt::format("{} = {};", element(out, run, from, ""), raw)
                        : fmt::format("vstore{}({}, 0, &{}[{}]);", n, raw, run.array.name, run.offset);
}

} // namespace ridgeline::codegen::gpu
