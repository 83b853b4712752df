// The names and details of a trace that is being made, end to end in one array.
#pragma once

#include "core/profiler/trace/growing.h"
#include "core/profiler/trace/trace.h"

namespace ridgeline::trace {

class Texts {
public:
  Texts() { ends_.push_back(0); }

  // Equal texts get one id. Both throw InputError past four billion texts.
  TextId intern(std::string_view text);
  // For a text that is unlikely to repeat. It costs no lookup, and no memory for one.
  TextId append(std::string_view text);

  [[nodiscard]] std::string_view operator[](TextId id) const {
    return id == 0 ? std::string_view() : bytes().substr(ends()[id - 1], ends()[id] - ends()[id - 1]);
  }
  [[nodiscard]] std::span<const std::uint64_t> ends() const { return ends_.all(); }
  [[nodiscard]] std::string_view bytes() const { return {bytes_.all().data(), bytes_.size()}; }
  void forget_index() { slots_ = {}; }

private:
  struct Slot {
    std::uint32_t hash = 0;
    TextId id = 0;
  };

  void grow();

  Growing<char> bytes_;
  Growing<std::uint64_t> ends_;
  std::vector<Slot> slots_; // Open addressing, and at most half full.
  std::size_t interned_ = 0;
};

// `text` with U+FFFD for each byte that is not part of valid UTF-8.
[[nodiscard]] std::string valid_utf8(std::string_view text);
[[nodiscard]] bool is_utf8(std::string_view text);
void append_utf8(std::string& text, std::uint32_t code_point);

} // namespace ridgeline::trace
