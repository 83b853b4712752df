#include "core/profiler/trace/texts.h"

#include "core/base/error.h"

namespace ridgeline::trace {
namespace {

constexpr std::uint32_t replacement = 0xfffd;

// The length of the valid sequence that `text` starts with, or 0.
std::size_t sequence_length(std::string_view text) {
  const auto byte = [&](std::size_t i) { return i < text.size() ? static_cast<unsigned char>(text[i]) : 0U; };
  const unsigned first = byte(0);
  if (first < 0x80) {
    return 1;
  }
  const std::size_t length = first < 0xc2 ? 0 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : first < 0xf5 ? 4 : 0;
  for (std::size_t i = 1; i < length; ++i) {
    if ((byte(i) & 0xc0) != 0x80) {
      return 0;
    }
  }
  const bool overlong = (first == 0xe0 && byte(1) < 0xa0) || (first == 0xf0 && byte(1) < 0x90);
  const bool no_character = (first == 0xed && byte(1) >= 0xa0) || (first == 0xf4 && byte(1) >= 0x90);
  return overlong || no_character ? 0 : length;
}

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
  for (std::size_t length = 0; !text.empty(); text.remove_prefix(length)) {
    length = sequence_length(text);
    if (length == 0) {
      return false;
    }
  }
  return true;
}

std::string valid_utf8(std::string_view text) {
  std::string valid;
  while (!text.empty()) {
    const std::size_t length = sequence_length(text);
    if (length == 0) {
      append_utf8(valid, replacement);
    }
    valid += text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return valid;
}

void append_utf8(std::string& text, std::uint32_t code_point) {
  const std::uint32_t code = code_point > 0x10ffff || code_point >> 11 == 0x1b ? replacement : code_point;
  const int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>(more == 0 ? code : (0xff80U >> more & 0xff) | code >> (6 * more));
  for (int i = more - 1; i >= 0; --i) {
    text += static_cast<char>(0x80 | (code >> (6 * i) & 0x3f));
  }
}

} // namespace ridgeline::trace
