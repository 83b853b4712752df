// A library that is found at run time, so that one build runs with and without it. It is never unloaded,
// since drivers leave threads behind.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace ridgeline::gpu {

class SharedLibrary {
public:
  // The first of `names` that loads.
  explicit SharedLibrary(const std::vector<std::string>& names);
  // From dlopen, or null.
  explicit SharedLibrary(void* handle) : handle_(handle) {}

  explicit operator bool() const { return handle_ != nullptr; }
  [[nodiscard]] std::filesystem::path path() const;

  // Throws WorkError if the library lacks it.
  template <typename Function>
  void bind(Function*& function, const char* name) const {
    function = reinterpret_cast<Function*>(address(name));
  }

private:
  [[nodiscard]] void* address(const char* name) const;

  void* handle_ = nullptr;
};

} // namespace ridgeline::gpu
