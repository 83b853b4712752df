// Writes indented C, and knows the words in which CUDA and OpenCL differ. A vector is one of OpenCL's own
// types, or in CUDA a small struct whose lanes a loop visits.
#pragma once

#include "core/compiler/codegen/c/index_text.h"
#include "core/space/trial/target.h"

#include <fmt/core.h>

#include <functional>
#include <map>

namespace ridgeline::codegen::gpu {

// A variable from 0 to count - 1.
[[nodiscard]] inline Index counter(std::string name, std::int64_t count) {
  return ir::variable(std::move(name), {0, count - 1});
}

class Writer {
public:
  using Body = std::function<void(const Index& index)>;

  explicit Writer(const Gpu& gpu) : language_(generated_language(gpu.api)), is_cpu_(gpu.is_cpu) {}

  [[nodiscard]] bool is_cuda() const { return language_ == Language::cuda; }
  [[nodiscard]] bool is_cpu() const { return is_cpu_; }
  // In OpenCL a single f16 can only be pointed at.
  [[nodiscard]] std::string type(Type type, std::int64_t width = 1);
  // Puts a definition at the top of the file, once.
  void require(const std::string& definition);

  template <typename... Values>
  void line(fmt::format_string<Values...> format, Values&&... values) {
    add(fmt::format(format, std::forward<Values>(values)...));
  }
  // "head { body }"
  void block(const std::string& head, const std::function<void()>& body);
  // With no condition, just the body.
  void when(const std::string& condition, const std::function<void()>& body);
  void loop(const std::string& name, const Index& count, std::int64_t unroll,
            const std::function<void()>& body);
  // A single pass needs no loop.
  void unrolled(const std::string& name, std::int64_t count, const Body& body);
  void lane_loop(std::int64_t width, const Body& body) { unrolled("lane", width, body); }
  // Writes arithmetic on vectors. `statement` gets what must follow each vector's name.
  void across_lanes(std::int64_t width, const std::function<void(const std::string& suffix)>& statement);
  // A scalar that takes part in such arithmetic.
  [[nodiscard]] std::string spread(const std::string& scalar, Type type, std::int64_t width);
  void barrier(bool orders_global = false);

  // The index's text, after declaring a variable for each compound term that has none in scope.
  [[nodiscard]] std::string spell(const Index& index);

  // The required definitions, then the lines.
  [[nodiscard]] std::string text() const;

private:
  void add(const std::string& text);

  Language language_;
  bool is_cpu_;
  std::vector<std::string> definitions_;
  std::string lines_;
  std::vector<std::map<std::string, std::string>> scopes_{1}; // The variable for each compound term's text.
  int named_terms_ = 0;
};

} // namespace ridgeline::codegen::gpu
