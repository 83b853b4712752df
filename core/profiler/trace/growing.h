// An array that grows by realloc, which moves a large one's pages rather than copying them. A std::vector
// would need three times its content while it grew.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <span>
#include <utility>

namespace ridgeline::trace {

template <typename T>
class Growing {
public:
  Growing() = default;
  Growing(Growing&& other) noexcept { *this = std::move(other); }
  Growing& operator=(Growing&& other) noexcept {
    std::swap(items_, other.items_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
    return *this;
  }
  ~Growing() { std::free(items_); }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::span<T> all() const { return {items_, size_}; }

  void push_back(const T& item) { *extend(1) = item; }
  void append(std::span<const T> items) { std::ranges::copy(items, extend(items.size())); }
  // Gives the first of so many new items, which are not initialised.
  T* extend(std::size_t count) {
    if (size_ + count > capacity_) {
      capacity_ = std::max(size_ + count, 2 * capacity_);
      void* moved = std::realloc(items_, capacity_ * sizeof(T));
      if (moved == nullptr) {
        throw std::bad_alloc();
      }
      items_ = static_cast<T*>(moved);
    }
    return items_ + std::exchange(size_, size_ + count);
  }

private:
  T* items_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

} // namespace ridgeline::trace
