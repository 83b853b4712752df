#include "core/device/backend/cpu/guarded.h"

#include "core/base/units.h"
#include "core/device/backend/cpu/runnable.h"

#include <sys/mman.h>

namespace ridgeline::cpu {
namespace {

constexpr std::size_t guard_bytes = 16 * page_bytes;
// NumPy asks for huge pages from this size on, so callers are likely to have them.
constexpr std::size_t min_huge_bytes = 4 << 20;

} // namespace

void GuardedPages::Unmap::operator()(char* start) const {
  munmap(start, bytes);
}

GuardedPages::GuardedPages(std::size_t bytes) : mapping_(nullptr, Unmap{0}) {
  const std::size_t usable = (bytes + page_bytes - 1) / page_bytes * page_bytes;
  const std::size_t total = usable + 2 * guard_bytes;
  void* mapped = mmap(nullptr, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mapping_ = {mapped == MAP_FAILED ? nullptr : static_cast<char*>(mapped), Unmap{total}};
  if (!mapping_ || mprotect(mapping_.get() + guard_bytes, usable, PROT_READ | PROT_WRITE) != 0) {
    throw OverLimit("cannot allocate " + format_bytes(static_cast<double>(bytes)));
  }
  pages_ = {mapping_.get() + guard_bytes, usable};
  if (bytes >= min_huge_bytes) {
    madvise(pages_.data(), usable, MADV_HUGEPAGE);
  }
}

void GuardedPages::set_writable(bool writable) {
  mprotect(pages_.data(), pages_.size(), PROT_READ | (writable ? PROT_WRITE : 0));
}

} // namespace ridgeline::cpu
