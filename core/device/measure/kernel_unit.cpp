#include "core/device/measure/kernel_unit.h"

#include "core/base/text.h"

#include <fmt/core.h>

namespace ridgeline::measure {
namespace {

// For C++ and CUDA. A type's code is its size, plus 100 if it is real; a type that is not listed fits
// anything of its size, and a pointer to one fits any buffer.
constexpr const char* parameter_traits = R"(
namespace ridgeline_check {
template <class T> struct code { enum { value = 0 }; };
template <class T> struct code<const T> : code<T> {};
#define RIDGELINE_CODE(T, real) template <> struct code<T> { enum { value = sizeof(T) + real }; };
RIDGELINE_CODE(float, 100) RIDGELINE_CODE(double, 100) RIDGELINE_CODE(bool, 0) RIDGELINE_CODE(int, 0)
RIDGELINE_CODE(unsigned, 0) RIDGELINE_CODE(long, 0) RIDGELINE_CODE(unsigned long, 0) RIDGELINE_CODE(long long, 0)
RIDGELINE_CODE(unsigned long long, 0) RIDGELINE_CODE(short, 0) RIDGELINE_CODE(unsigned short, 0)
RIDGELINE_CODE(char, 0) RIDGELINE_CODE(signed char, 0) RIDGELINE_CODE(unsigned char, 0)
template <class T, bool buffer, int wanted> struct fits {
  enum { value = !buffer && sizeof(T) == wanted % 100 && (code<T>::value == 0 || code<T>::value == wanted) };
};
template <class T, bool buffer, int wanted> struct fits<T*, buffer, wanted> {
  enum { value = buffer && (code<T>::value == 0 || code<T>::value == wanted) };
};
template <int i, bool buffer, int wanted, class... P> struct nth { enum { value = 1 }; };
template <int i, bool buffer, int wanted, class H, class... P>
struct nth<i, buffer, wanted, H, P...> : nth<i - 1, buffer, wanted, P...> {};
template <bool buffer, int wanted, class H, class... P> struct nth<0, buffer, wanted, H, P...> : fits<H, buffer, wanted> {};
template <class F> struct ridgeline_function;
template <class R, class... P> struct ridgeline_function<R (*)(P...)> {
  enum { ridgeline_count = sizeof...(P) };
  template <int i, bool buffer, int wanted> struct ridgeline_at {
    enum { ridgeline_fits = nth<i, buffer, wanted, P...>::value };
  };
};
#if __cpp_noexcept_function_type
template <class R, class... P> struct ridgeline_function<R (*)(P...) noexcept> : ridgeline_function<R (*)(P...)> {};
#endif
}
)";

// Gives each C++ parameter its own type, from the address of a buffer or of a scalar's bytes.
constexpr const char* cpp_caller = R"(
namespace ridgeline_check {
template <class T> struct take { static T from(void* p) { T v; __builtin_memcpy(&v, p, sizeof v); return v; } };
template <class T> struct take<T*> { static T* from(void* p) { return (T*)p; } };
struct ridgeline_any { void* p; template <class T> operator T() const { return take<T>::from(p); } };
}
)";

std::string c_string(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    const auto code = static_cast<unsigned char>(c);
    literal += c == '"' || c == '\\' || code < ' ' ? fmt::format("\\{:03o}", code) : std::string(1, c);
  }
  return literal + "\"";
}

std::string described(const Parameter& parameter) {
  return fmt::format("{}, a {} of {}", parameter.name,
                     parameter.kind == Operand::Kind::buffer ? "buffer" : "scalar",
                     to_string(parameter.type));
}

// On one line, so that every message has the call's.
std::string parameter_checks(const SourceKernel& kernel, const std::string& name) {
  std::string text = fmt::format("typedef ridgeline_check::ridgeline_function<decltype(&{})> ridgeline_of; "
                                 "static_assert(ridgeline_of::ridgeline_count == {}, {});",
                                 name, kernel.parameters.size(),
                                 c_string(fmt::format("{} does not have the {} parameters that are described",
                                                      name, kernel.parameters.size())));
  for (std::size_t i = 0; i < kernel.parameters.size(); ++i) {
    const Parameter& parameter = kernel.parameters[i];
    const int size = size_of(parameter.type);
    text += fmt::format(
        " static_assert(ridgeline_of::ridgeline_at<{}, {}, {}>::ridgeline_fits, {});", i,
        parameter.kind == Operand::Kind::buffer, size + (is_real(parameter.type) && size > 2 ? 100 : 0),
        c_string(fmt::format("parameter {} of {} is not {}", i + 1, name, described(parameter))));
  }
  return text;
}

// Empty where C has several spellings for the type, or none.
const char* c_type(Type type) {
  switch (type) {
  case Type::f32:
    return "float";
  case Type::f64:
    return "double";
  case Type::i32:
    return "int";
  case Type::u32:
    return "unsigned";
  default:
    return nullptr;
  }
}

std::string c_scalar_type(Type type) {
  return c_type(type) != nullptr
             ? c_type(type)
             : fmt::format("__{}INT{}_TYPE__", is_signed(type) && !is_real(type) ? "" : "U",
                           8 * size_of(type));
}

// The function is called through a volatile pointer, so that it is compiled as it would be for any caller.
std::string host_entry(const SourceKernel& kernel, const Launch& launch) {
  const bool cpp = kernel.language == Language::cpp;
  std::string scalars;
  std::vector<std::string> arguments;
  for (const Operand& operand : launch.operands) {
    std::string address = fmt::format("ridgeline_buffers[{}]", operand.buffer);
    if (operand.kind == Operand::Kind::scalar) {
      std::uint64_t bits = 0;
      operand.bytes.copy(reinterpret_cast<char*>(&bits), sizeof bits);
      const std::string name = fmt::format("ridgeline_{}", arguments.size());
      scalars +=
          fmt::format("union {{ unsigned long long ridgeline_bits; {} ridgeline_value; }} {} = {{{}ULL}}; ",
                      c_scalar_type(operand.type), name, bits);
      address = cpp ? "&" + name : name + ".ridgeline_value";
    } else if (!cpp && c_type(operand.type) != nullptr) {
      address = fmt::format("({}*){}", c_type(operand.type), address);
    }
    arguments.push_back(cpp ? "ridgeline_check::ridgeline_any{" + address + "}" : address);
  }
  return fmt::format(
      "static void ridgeline_run(long ridgeline_step, long ridgeline_number, void* const* ridgeline_buffers, "
      "void* ridgeline_shared, void* ridgeline_scratch) {{ (void)ridgeline_step; (void)ridgeline_shared; "
      "(void)ridgeline_scratch; {0}{5} volatile ridgeline_function = &{1}; "
      "ridgeline_part = ridgeline_number; ridgeline_function({2}); }}\n"
      "static const long ridgeline_parts[1] = {{{3}}};\n"
      "struct ridgeline_plan {{ long ridgeline_figures[5]; const long* ridgeline_counts; "
      "void (*ridgeline_entry)(long, long, void* const*, void*, void*); }};\n"
      "__attribute__((visibility(\"default\"))) struct ridgeline_plan ridgeline_kernel = "
      "{{{{{4}, 0, 0, 0, 1}}, ridgeline_parts, ridgeline_run}};\n",
      scalars, launch.kernel, join(arguments, ", "), volume(launch.grid), volume(launch.block),
      cpp ? "auto" : "__auto_type");
}

std::string source_of(const SourceKernel& kernel, const Call& call, const Config& config,
                      const Launch& launch) {
  const Language language = kernel.language;
  const bool on_host = !api_of(language);
  // The user's macros could rename parts of what follows them, so every name there starts with `ridgeline_`.
  std::string text = language == Language::cuda || language == Language::cpp ? parameter_traits : "";
  text += language == Language::cpp ? cpp_caller : "";
  text += on_host ? "static __thread long ridgeline_part;\n#define RIDGELINE_PART ridgeline_part\n" : "";
  for (const auto& [name, value] : macros_of(kernel, config)) {
    text += fmt::format("#define {} {}\n", name, value);
  }
  const std::string path = c_string(kernel.path);
  text += fmt::format("#line 1 {}\n{}\n\n", path, kernel.restored_source.value_or(kernel.source));
  if (language == Language::c) {
    for (const char* warning : {"incompatible-pointer-types", "int-conversion", "float-conversion"}) {
      text += fmt::format("#pragma GCC diagnostic error \"-W{}\"\n", warning);
    }
  }
  if (language == Language::cuda || language == Language::cpp) {
    text += fmt::format("#line {} {}\n{}\n", call.line, path, parameter_checks(kernel, launch.kernel));
  }
  return on_host ? text + fmt::format("#line {} {}\n{}", call.line, path, host_entry(kernel, launch)) : text;
}

} // namespace

Unit unit_of(const SourceKernel& kernel, const Call& call, const Config& config) {
  if (kernel.copy) {
    return {.language = kernel.language, .copy = kernel.copy(config)};
  }
  const Geometry geometry = call.geometry ? call.geometry(config) : Geometry();
  Launch launch{.kernel = name_of(kernel, call, config),
                .grid = geometry.grid,
                .block = geometry.block,
                .shared_bytes = geometry.shared_bytes};
  for (const Parameter& parameter : kernel.parameters) {
    launch.operands.push_back({.kind = parameter.kind,
                               .buffer = parameter.buffer,
                               .type = parameter.type,
                               .bytes = parameter.kind == Operand::Kind::scalar
                                            ? bytes_of(parameter.type, parameter.value(config))
                                            : ""});
  }
  return {.language = kernel.language,
          .source = source_of(kernel, call, config, launch),
          .flags = kernel.flags,
          .launches = {launch}};
}

} // namespace ridgeline::measure
