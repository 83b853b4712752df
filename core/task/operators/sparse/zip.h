// Unpacks members of a zip file that are stored or deflated, as those of NumPy's .npz files are.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace ridgeline {

// Every failure is an InputError that starts with `name`.
class Zip {
public:
  Zip(std::string name, std::string bytes);

  [[nodiscard]] bool has(const std::string& member) const { return members_.contains(member); }
  // No more than its first `max_bytes`.
  [[nodiscard]] std::string unpack(const std::string& member, std::uint64_t max_bytes) const;

private:
  struct Member {
    std::uint64_t method = 0;
    std::uint64_t crc = 0;
    std::uint64_t bytes = 0;
    std::uint64_t packed_bytes = 0;
    std::uint64_t header = 0; // Its place in the file.
  };

  [[noreturn]] void fail(const std::string& cause) const;
  [[nodiscard]] std::string_view stretch(std::uint64_t at, std::uint64_t bytes) const;
  [[nodiscard]] std::uint64_t number(std::uint64_t at, int bytes) const;
  // Gives the place of the next.
  std::uint64_t read_entry(std::uint64_t at);

  std::string name_;
  std::string bytes_;
  std::map<std::string, Member> members_;
};

} // namespace ridgeline
