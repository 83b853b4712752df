#include "core/compiler/codegen/c/writer.h"

#include <algorithm>

namespace ridgeline::codegen::gpu {
namespace {

constexpr const char* cuda_vector = R"(// N adjacent elements, which one instruction moves.
template <typename T, int N>
struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Vec {
  T s[N];
};)";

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

void Writer::loop(const std::string& name, const Index& count, std::int64_t unroll,
                  const std::function<void()>& body) {
  // With a 32-bit counter, LLVM computes a CPU's addresses in vector registers, at a third of the
  // speed.
  const char* type = is_cpu_ && unroll == 1 ? "wide" : integer_type({0, count.high()});
  add(unroll >= count.high() ? "#pragma unroll" : fmt::format("#pragma unroll {}", unroll));
  block(fmt::format("for ({0} {1} = 0; {1} < {2}; ++{1})", type, name, index_text(count)), body);
}

void Writer::unrolled(const std::string& name, std::int64_t count, const Body& body) {
  count == 1 ? body(0) : loop(name, count, count, [&] { body(counter(name, count)); });
}

void Writer::across_lanes(std::int64_t width, const std::function<void(const std::string&)>& statement) {
  if (is_cuda() && width > 1) {
    lane_loop(width, [&](const Index&) { statement(".s[lane]"); });
  } else {
    statement("");
  }
}

std::string Writer::spread(const std::string& scalar, Type element, std::int64_t width) {
  return is_cuda() || width == 1 ? scalar : fmt::format("({})({})", type(element, width), scalar);
}

void Writer::barrier(bool orders_global) {
  add(is_cuda()       ? "__syncthreads();"
      : orders_global ? "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"
                      : "barrier(CLK_LOCAL_MEM_FENCE);");
}

std::string Writer::spell(const Index& index) {
  return index_text(index, [&](const ir::Atom& atom, const std::string& text) {
    const auto scope = std::ranges::find_if(scopes_, [&](const auto& names) { return names.contains(text); });
    if (scope != scopes_.end()) {
      return scope->at(text);
    }
    const bool has_name = !atom.name.empty() && atom.kind != ir::Atom::Kind::element;
    std::string name = fmt::format("i{}{}", named_terms_++, has_name ? "_" + atom.name : "");
    line("const {} {} = {};", integer_type(atom.range), name, text);
    scopes_.back().emplace(text, name);
    return name;
  });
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
