// The buffers that a kernel is checked and timed on. Each lies between pages that fault when touched, and the
// slack up to those pages holds a pattern, so a stray access shows as a crash or as a changed pattern.
#pragma once

#include "core/compiler/tensor/program.h"
#include "core/compiler/tensor/reference/inputs.h"
#include "core/device/backend/cpu/guarded.h"

#include <array>
#include <optional>
#include <span>

namespace ridgeline::cpu {

class Arguments {
public:
  // Inputs are random and then read-only. Each buffer ends as near its guard page as `alignment` allows.
  Arguments(const tensor::Program& program, std::uint64_t seed, std::size_t alignment = 64);
  Arguments() = default;

  // Adds a zeroed buffer, which ends at least `gap` bytes before its guard page. Throws WorkError.
  std::span<char> add(const std::string& name, std::size_t bytes, std::size_t alignment = 64,
                      std::size_t gap = 0);
  void set_writable(std::size_t position, bool writable) { buffers_[position].memory.set_writable(writable); }
  // Gives the program's inputs other data.
  void fill(const tensor::Program& program, std::uint64_t seed, tensor::Inputs inputs, int threads);
  [[nodiscard]] std::span<char> data(std::size_t position) const { return buffers_[position].data; }

  [[nodiscard]] std::span<void* const> all() const { return pointers_; }
  // With null for the constant inputs, which a kernel must not read once it is created.
  [[nodiscard]] std::span<void* const> varying() const { return varying_; }

  // Names a buffer that was written outside its bounds, and fixes the pattern.
  [[nodiscard]] std::optional<std::string> take_overrun();
  void flush_from_caches() const;

private:
  struct Buffer {
    std::string name;
    GuardedPages memory;
    std::span<char> data;

    // What lies between the data and the guard pages, before and after.
    [[nodiscard]] std::array<std::span<char>, 2> slack() const;
  };

  std::vector<Buffer> buffers_;
  std::vector<void*> pointers_;
  std::vector<void*> varying_;
};

// From every core's caches.
void flush_from_caches(const void* start, std::size_t bytes);

} // namespace ridgeline::cpu
