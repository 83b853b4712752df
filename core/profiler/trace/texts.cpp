#include "core/profiler/trace/texts.h"

#include "core/base/error.h"

#include <utf8cpp/utf8.h>

namespace ridgeline::trace {
namespace {

constexpr std::uint32_t replacement = 0xfffd;

} // namespace

TextId Texts::append(std::string_view text) {
  if (text.empty()) {
    return 0;
  }
  if (ends_.size() >= UINT32_MAX) {
    throw InputError("the trace has more than four billion names and details");
  }
  bytes_.append(text);
  ends_.push_back(bytes_.size());
  return static_cast<TextId>(ends_.size() - 1);
}

void Texts::grow() {
  std::vector<Slot> larger(std::max<std::size_t>(1024, 2 * slots_.size()));
  for (const Slot& slot : slots_) {
    std::size_t at = slot.hash & (larger.size() - 1);
    while (slot.id != 0 && larger[at].id != 0) {
      at = (at + 1) & (larger.size() - 1);
    }
    larger[at] = slot.id != 0 ? slot : larger[at];
  }
  slots_ = std::move(larger);
}

TextId Texts::intern(std::string_view text) {
  if (text.empty()) {
    return 0;
  }
  if (2 * interned_ >= slots_.size()) {
    grow();
  }
  const auto hash = static_cast<std::uint32_t>(std::hash<std::string_view>()(text));
  for (std::size_t at = hash;; ++at) {
    Slot& slot = slots_[at & (slots_.size() - 1)];
    if (slot.id == 0) {
      slot = {hash, append(text)};
      ++interned_;
    }
    if (slot.hash == hash && (*this)[slot.id] == text) {
      return slot.id;
    }
  }
}

bool is_utf8(std::string_view text) {
  return utf8::is_valid(text.begin(), text.end());
}

// utf8::replace_invalid would give one U+FFFD for a whole broken sequence, and not one for each byte.
std::string valid_utf8(std::string_view text) {
  std::string valid;
  for (auto from = text.begin(); from != text.end();) {
    const auto invalid = utf8::find_invalid(from, text.end());
    valid.append(from, invalid);
    from = invalid;
    if (from != text.end()) {
      append_utf8(valid, replacement);
      ++from;
    }
  }
  return valid;
}

void append_utf8(std::string& text, std::uint32_t code_point) {
  const bool is_character = code_point <= 0x10ffff && (code_point < 0xd800 || code_point > 0xdfff);
  utf8::append(is_character ? code_point : replacement, std::back_inserter(text));
}

} // namespace ridgeline::trace
