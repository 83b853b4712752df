// Unpacks members of a zip file, such as NumPy's .npz files, with libzip.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

struct zip;

namespace ridgeline {

// Every failure is an InputError that starts with `name`.
class Zip {
public:
  Zip(std::string name, std::string bytes);
  // libzip points into the bytes.
  Zip(Zip&&) = delete;

  [[nodiscard]] bool has(const std::string& member) const;
  // No more than its first `max_bytes`.
  [[nodiscard]] std::string unpack(const std::string& member, std::uint64_t max_bytes) const;

private:
  struct Discard {
    void operator()(zip* archive) const;
  };

  [[noreturn]] void fail(const std::string& cause) const;

  std::string name_;
  std::string bytes_;
  std::unique_ptr<zip, Discard> archive_;
};

} // namespace ridgeline
