#include "core/device/backend/cpu/arguments.h"

#include "core/base/error.h"
#include "core/device/backend/cpu/machine.h"

#include <fmt/core.h>

#include <algorithm>

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace ridgeline::cpu {
namespace {

// As a number it is a NaN, so reading it spoils the answer.
constexpr char pattern = '\xff';

#ifdef __x86_64__
bool has_clflushopt() {
  unsigned a = 0;
  unsigned b = 0;
  unsigned c = 0;
  unsigned d = 0;
  return __get_cpuid_count(7, 0, &a, &b, &c, &d) != 0 && (b & bit_CLFLUSHOPT) != 0;
}
#endif

} // namespace

std::array<std::span<char>, 2> Arguments::Buffer::slack() const {
  const std::size_t start = data.data() - memory.pages().data();
  return {memory.pages().first(start), memory.pages().subspan(start + data.size())};
}

std::span<char> Arguments::add(const std::string& name, std::size_t bytes, std::size_t alignment,
                               std::size_t gap) {
  try {
    buffers_.push_back({name, GuardedPages(bytes + gap)});
  } catch (const WorkError& error) {
    throw WorkError(fmt::format("{} for {}", error.what(), name));
  }
  Buffer& buffer = buffers_.back();
  const std::span<char> pages = buffer.memory.pages();
  buffer.data = pages.subspan((pages.size() - bytes - gap) / alignment * alignment, bytes);
  for (const std::span<char> slack : buffer.slack()) {
    std::ranges::fill(slack, pattern);
  }
  pointers_.push_back(buffer.data.data());
  varying_.push_back(buffer.data.data());
  return buffer.data;
}

Arguments::Arguments(const tensor::Program& program, std::uint64_t seed, std::size_t alignment) {
  const std::vector<int> order = program.arguments();
  for (const int position : order) {
    const tensor::Tensor& tensor = program.tensors[position];
    // A caller's output seldom starts on a page. Where it does, prefetchers stop short of the next thread's
    // rows, and a small kernel can seem a third faster than it will be.
    const bool is_shifted = tensor.role == tensor::Role::output && tensor.bytes() % page_bytes == 0;
    std::ranges::fill(add(tensor.name, tensor.bytes(), alignment, is_shifted ? page_bytes / 2 : 0), pattern);
    if (tensor.constant) {
      varying_.back() = nullptr;
    }
  }
  fill(program, seed, tensor::ordinary_inputs(program).front(), host_target().threads);
}

void Arguments::fill(const tensor::Program& program, std::uint64_t seed, tensor::Inputs inputs, int threads) {
  const auto protect = [&](bool writable) {
    for (std::size_t i = 0; const int position : program.arguments()) {
      set_writable(i++, writable || program.tensors[position].role == tensor::Role::output);
    }
  };
  protect(true);
  fill_inputs(program, pointers_, seed, inputs, threads);
  protect(false);
}

std::optional<std::string> Arguments::take_overrun() {
  std::optional<std::string> found;
  for (const Buffer& buffer : buffers_) {
    for (const std::span<char> slack : buffer.slack()) {
      if (std::ranges::count(slack, pattern) != std::ssize(slack)) {
        found =
            fmt::format("the kernel wrote {} of {}",
                        slack.data() < buffer.data.data() ? "before the start" : "past the end", buffer.name);
        std::ranges::fill(slack, pattern);
      }
    }
  }
  return found;
}

void Arguments::flush_from_caches() const {
  for (const Buffer& buffer : buffers_) {
    cpu::flush_from_caches(buffer.memory.pages().data(), buffer.memory.pages().size());
  }
}

void flush_from_caches(const void* start, std::size_t bytes) {
#ifdef __aarch64__
  for (std::size_t offset = 0; offset < bytes; offset += 64) {
    asm volatile("dc civac, %0" : : "r"(static_cast<const char*>(start) + offset) : "memory");
  }
  asm volatile("dsb ish" ::: "memory");
#else
  static const bool unordered = has_clflushopt();
  for (std::size_t offset = 0; offset < bytes; offset += 64) {
    const char* line = static_cast<const char*>(start) + offset;
    if (unordered) {
      asm volatile("clflushopt %0" : : "m"(*line) : "memory");
    } else {
      asm volatile("clflush %0" : : "m"(*line) : "memory");
    }
  }
  asm volatile("mfence" ::: "memory");
#endif
}

} // namespace ridgeline::cpu
