// One thread's side of the event buffer. Its quick path is here, so that a push and a pop are a few
// instructions each.
#pragma once

#include "core/profiler/capture/event_buffer.h"

#include <cstring>
#include <string>
#include <string_view>
#include <vector>

namespace ridgeline::capture {

// Maps the event buffer's control page, once. False if this process is not being profiled.
[[nodiscard]] bool attach();

extern Control* control;

class Recorder {
public:
  // This thread's. Call `attach` first.
  static Recorder& mine() { return own != nullptr ? *own : make(); }

  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder();

  // The slot that stands for a text, which is written only if this address held another the last time.
  std::uint32_t slot_of(const char* text, bool never_changes = false) {
    if (text == nullptr) {
      return 0;
    }
    const std::size_t place = reinterpret_cast<std::uintptr_t>(text) * 0x9e3779b97f4a7c15 >> (64 - slot_bits);
    const Slot& slot = slots_[place];
    const bool known = slot.address == text && (never_changes || std::strcmp(slot.text.c_str(), text) == 0);
    return known ? place + 1 : define(place, text);
  }
  // For a text that will not come again. The slot holds until the next such call.
  std::uint32_t passing_slot(std::string_view text);

  // Adds a record at the present time.
  void add_event(Head head, const void* rest = nullptr, std::size_t bytes = 0) {
    const std::uint64_t now = ticks(counts_cycles_);
    if (now - time_ > UINT32_MAX) {
      time_ = add({Type::time}, &now, sizeof now) ? now : time_;
    }
    head.value = static_cast<std::uint32_t>(now - time_);
    time_ = add(head, rest, bytes) ? now : time_;
  }

  // False if there is no room.
  bool add(const Head& head, const void* rest = nullptr, std::size_t bytes = 0) {
    const std::size_t words = 1 + (bytes + 7) / 8;
    if (static_cast<std::size_t>(end_ - at_) < words && !take_chunk(words)) {
      return false;
    }
    if (bytes > 0) {
      std::memcpy(at_ + 1, rest, bytes);
    }
    std::atomic_ref(*at_).store(head.word(), std::memory_order_release);
    at_ += words;
    return true;
  }

  void warn(std::string_view text, std::uint32_t count = 0) {
    add({Type::warning, passing_slot(text), 0, count});
  }

  // What this thread knows of one NVTX domain.
  struct Stack {
    bool is_named = false;
    std::vector<char> recorded; // For each open range, whether its push was.
  };
  Stack& stack_of(std::uint32_t domain) {
    if (domain >= stacks_.size()) {
      stacks_.resize(domain + 1);
    }
    return stacks_[domain];
  }

  // In a forked child, whose chunks and open ranges are still its parent's.
  static void start_afresh();

private:
  static constexpr int slot_bits = 9;

  struct Slot {
    const char* address = nullptr;
    std::string text;
  };

  Recorder();
  static Recorder& make();
  std::uint32_t define(std::size_t place, const char* text);
  bool take_chunk(std::size_t words);
  void leave_chunk();

  static constinit thread_local Recorder* own __attribute__((tls_model("initial-exec")));

  std::uint64_t* at_ = nullptr;
  std::uint64_t* end_ = nullptr;
  std::uint64_t time_ = 0;
  bool counts_cycles_;
  std::vector<Stack> stacks_;
  ChunkHeader header_;
  void* chunk_ = nullptr;
  int error_ = 0; // Why it got no chunk. It then stops for good, so that no pop loses its push.
  std::array<Slot, 1 << slot_bits> slots_;
};

} // namespace ridgeline::capture
