#include "core/compiler/codegen/c/writer.h"

#include <algorithm>

namespace ridgeline::codegen::gpu {
namespace {

constexpr const char* cuda_vector = R"(// N adjacent elements, which one instruction moves.
template <typename T, int N>
struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Vec {
  T s[N];
};)";

const char* integer_type(std::int64_t maximum) {
  return maximum > INT32_MAX ? "wide" : "int";
}

} // namespace

std::string Writer::type(Type type, std::int64_t width) {
  if (is_cuda()) {
    constexpr std::array names{"signed char",  "unsigned char", "short",     "unsigned short",
                               "int",          "unsigned",      "long long", "unsigned long long",
                               "__half",       "__nv_bfloat16", "float",     "double",
                               "unsigned char"};
    const char* name = names.at(static_cast<std::size_t>(type));
    if (is_half(type)) {
      require(type == Type::f16 ? "#include <cuda_fp16.h>" : "#include <cuda_bf16.h>");
    }
    if (width > 1) {
      require(cuda_vector);
    }
    return width > 1 ? fmt::format("Vec<{}, {}>", name, width) : name;
  }
  if (type == Type::f64) {
    require("#pragma OPENCL EXTENSION cl_khr_fp64 : enable");
  }
  constexpr std::array names{"char",  "uchar", "short",  "ushort", "int",    "uint", "long",
                             "ulong", "half",  "ushort", "float",  "double", "uchar"};
  return names.at(static_cast<std::size_t>(type)) + (width > 1 ? std::to_string(width) : "");
}

void Writer::require(const std::string& definition) {
  if (std::ranges::find(definitions_, definition) == definitions_.end()) {
    definitions_.insert(definition.starts_with('#') ? definitions_.begin() : definitions_.end(), definition);
  }
}

void Writer::add(const std::string& text) {
  lines_ += (text.empty() ? "" : std::string(2 * (scopes_.size() - 1), ' ')) + text + "\n";
}

void Writer::block(const std::string& head, const std::function<void()>& body) {
  if (head == "else") {
    lines_.back() = ' ';
    lines_ += "else {\n";
  } else {
    add(head.empty() ? "{" : head + " {");
  }
  scopes_.emplace_back();
  body();
  scopes_.pop_back();
  add("}");
  named_terms_ = scopes_.size() == 1 ? 0 : named_terms_;
}

void Writer::when(const std::string& condition, const std::function<void()>& body) {
  condition.empty() ? body() : block("if (" + condition + ")", body);
}

void Writer::loop(const std::string& name, std::int64_t count, std::int64_t unroll, const Body& body) {
  if (count == 1) {
    body(0);
    return;
  }
  // With a 32-bit counter, LLVM computes a CPU's addresses in vector registers, at a third of the
  // speed.
  const char* type = is_cpu_ && unroll == 1 ? "wide" : integer_type(count);
  add(unroll >= count ? "#pragma unroll" : fmt::format("#pragma unroll {}", unroll));
  block(fmt::format("for ({0} {1} = 0; {1} < {2}; ++{1})", type, name, count),
        [&] { body(variable(name, count)); });
}

void Writer::lane_loop(std::int64_t width, const Body& body) {
  unrolled("lane", width, [&](const Sum&) { body(variable("lane", width, true)); });
}

void Writer::across_lanes(std::int64_t width, const std::function<void(const std::string&)>& statement) {
  if (is_cuda() && width > 1) {
    lane_loop(width, [&](const Sum&) { statement(".s[lane]"); });
  } else {
    statement("");
  }
}

std::string Writer::spread(const std::string& scalar, Type element, std::int64_t width) {
  return is_cuda() || width == 1 ? scalar : fmt::format("({})({})", type(element, width), scalar);
}

void Writer::barrier() {
  add(is_cuda() ? "__syncthreads();" : "barrier(CLK_LOCAL_MEM_FENCE);");
}

Sum Writer::declare(const std::string& name, const Sum& value) {
  if (value.terms.empty()) {
    return value;
  }
  line("const {} {} = {};", integer_type(value.high()), name, value.text());
  return variable(name, value.high() + 1, value.varies());
}

std::string Writer::spell(Sum sum) {
  for (Term& term : sum.terms) {
    if (!term.is_compound) {
      continue;
    }
    auto scope = std::ranges::find_if(scopes_, [&](const auto& names) { return names.contains(term.text); });
    if (scope == scopes_.end()) {
      const std::string name =
          fmt::format("i{}{}{}", named_terms_++, term.axis.empty() ? "" : "_", term.axis);
      line("const {} {} = {};", integer_type(term.maximum), name, term.text);
      (--scope)->emplace(term.text, name);
    }
    term.text = scope->at(term.text);
    term.is_compound = false;
  }
  return sum.text();
}

std::string Writer::text() const {
  std::string result;
  for (const std::string& definition : definitions_) {
    result += definition + "\n\n";
  }
  if (lines_.find("wide)") != std::string::npos || lines_.find("wide ") != std::string::npos) {
    result += is_cuda() ? "typedef long long wide;\n\n" : "typedef long wide;\n\n";
  }
  return result + lines_;
}

} // namespace ridgeline::codegen::gpu
