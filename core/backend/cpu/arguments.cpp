#include "core/backend/cpu/arguments.h"

#include "core/base/error.h"
#include "core/base/units.h"
#include "core/tensor/checker.h"

#include <fmt/core.h>

#include <algorithm>
#include <cpuid.h>
#include <sys/mman.h>

namespace ridgeline::cpu {
namespace {

constexpr std::size_t page_bytes = 4096;
constexpr std::size_t guard_bytes = 16 * page_bytes;
// NumPy asks for huge pages from this size on, so callers are likely to have them.
constexpr std::size_t least_huge_bytes = 4 << 20;
// As a number it is a NaN, so reading it spoils the answer.
constexpr char pattern = '\xff';

bool has_clflushopt() {
  unsigned a = 0;
  unsigned b = 0;
  unsigned c = 0;
  unsigned d = 0;
  return __get_cpuid_count(7, 0, &a, &b, &c, &d) != 0 && (b & bit_CLFLUSHOPT) != 0;
}

} // namespace

void Arguments::Unmap::operator()(char* start) const {
  munmap(start, bytes);
}

Arguments::Arguments(const tensor::Program& program, std::uint64_t seed, std::size_t alignment) {
  const std::vector<int> order = program.arguments();
  for (const int position : order) {
    const tensor::Tensor& tensor = program.tensors[position];
    const std::size_t bytes = tensor.bytes();
    const std::size_t usable = (bytes + page_bytes - 1) / page_bytes * page_bytes;
    const std::size_t total = usable + 2 * guard_bytes;
    void* mapped = mmap(nullptr, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    Buffer& buffer = buffers_.emplace_back(
        Buffer{tensor.name, {mapped == MAP_FAILED ? nullptr : static_cast<char*>(mapped), Unmap{total}}});
    if (!buffer.mapping ||
        mprotect(buffer.mapping.get() + guard_bytes, usable, PROT_READ | PROT_WRITE) != 0) {
      throw WorkError(
          fmt::format("cannot allocate {} for {}", format_bytes(static_cast<double>(bytes)), tensor.name));
    }
    buffer.pages = {buffer.mapping.get() + guard_bytes, usable};
    buffer.data = buffer.pages.subspan((usable - bytes) / alignment * alignment, bytes);
    if (bytes >= least_huge_bytes) {
      madvise(buffer.pages.data(), usable, MADV_HUGEPAGE);
    }
    std::ranges::fill(buffer.pages, pattern);
    pointers_.push_back(buffer.data.data());
    varying_.push_back(tensor.constant ? nullptr : buffer.data.data());
  }
  fill_inputs(program, pointers_, seed);
  for (std::size_t i = 0; i < order.size() && program.tensors[order[i]].role == tensor::Role::input; ++i) {
    mprotect(buffers_[i].pages.data(), buffers_[i].pages.size(), PROT_READ);
  }
}

std::optional<std::string> Arguments::take_overrun() {
  std::optional<std::string> found;
  for (const Buffer& buffer : buffers_) {
    const std::size_t start = buffer.data.data() - buffer.pages.data();
    for (const std::span<char> slack :
         {buffer.pages.first(start), buffer.pages.subspan(start + buffer.data.size())}) {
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
    cpu::flush_from_caches(buffer.pages.data(), buffer.pages.size());
  }
}

void flush_from_caches(const void* start, std::size_t bytes) {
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
}

} // namespace ridgeline::cpu
