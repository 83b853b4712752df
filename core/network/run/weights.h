// A network's constants, one after another in a file that a worker maps and an export embeds. Equal ones are
// stored once, so batch sizes share theirs.
#pragma once

#include "core/base/files/file.h"

#include <memory>
#include <unordered_map>
#include <vector>

namespace ridgeline::network {

// Enough for the part of a buffer on any OpenCL device.
inline constexpr std::int64_t gpu_alignment = 512;

class Weights {
public:
  // Adds the constant if it is new. Throws WorkError.
  std::int64_t offset_of(const std::shared_ptr<const std::string>& constant);
  [[nodiscard]] std::string path() const { return file_.path(); }
  [[nodiscard]] std::int64_t bytes() const { return bytes_; }

private:
  MemoryFile file_;
  std::int64_t bytes_ = 0;
  std::unordered_map<std::shared_ptr<const std::string>, std::int64_t> by_owner_;
  std::unordered_map<std::string_view, std::int64_t> by_content_;
};

} // namespace ridgeline::network
