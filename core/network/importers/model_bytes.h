// Reads a model's bytes, and keeps a fingerprint of all that was read. Weights run to hundreds of megabytes,
// so it hashes whole words.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace ridgeline::importers::models {

// Every failure is an InputError, which leaves it to the caller to name the model.
class ModelBytes {
public:
  explicit ModelBytes(std::filesystem::path model) : model_(std::move(model)) {}

  // Unpacked, if it is gzip.
  [[nodiscard]] std::string read_model();
  // Part of a file of weights, which must lie in or under the model's folder. If the model is a link, a link
  // may also lead into the folder of the file that it leads to.
  [[nodiscard]] std::string read_beside(const std::string& location, std::int64_t offset,
                                        std::int64_t length);
  [[nodiscard]] std::string fingerprint() const;

private:
  [[nodiscard]] std::filesystem::path confined(const std::string& location) const;
  std::string hashed(std::string bytes);

  std::filesystem::path model_;
  std::uint64_t hash_ = 0;
};

} // namespace ridgeline::importers::models
