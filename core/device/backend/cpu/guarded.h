// Memory between pages that fault when touched, so that a kernel's stray access is a crash and spoils
// nothing.
#pragma once

#include <memory>
#include <span>

namespace ridgeline::cpu {

inline constexpr std::size_t page_bytes = 4096;

class GuardedPages {
public:
  // Zeroed, and rounded up to whole pages. Throws OverLimit.
  explicit GuardedPages(std::size_t bytes);

  [[nodiscard]] std::span<char> pages() const { return pages_; }
  void set_writable(bool writable);

private:
  struct Unmap {
    std::size_t bytes;
    void operator()(char* start) const;
  };

  std::unique_ptr<char, Unmap> mapping_;
  std::span<char> pages_;
};

} // namespace ridgeline::cpu
