#include "core/device/service/gpu/device_buffers.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace ridgeline::measure {
namespace {

constexpr std::int64_t guard_bytes = 64 << 10;

// As a number it is a NaN, so reading it spoils the answer. It is not all ones, which a kernel that copies
// poison or counts down would write.
const std::vector<char>& pattern() {
  static const std::vector<char> bytes = [] {
    std::vector<char> made(guard_bytes, '\xff');
    for (std::size_t i = 0; i < made.size(); i += 2) {
      made[i] = '\xfa';
    }
    return made;
  }();
  return bytes;
}

} // namespace

bool holds(gpu::Memory& memory, std::span<const char> data) {
  std::vector<char> piece(std::min<std::size_t>(data.size(), 16 << 20));
  for (std::size_t at = 0; at < data.size(); at += piece.size()) {
    const std::size_t bytes = std::min(piece.size(), data.size() - at);
    memory.read(static_cast<std::int64_t>(at), {piece.data(), bytes});
    if (std::memcmp(piece.data(), &data[at], bytes) != 0) {
      return false;
    }
  }
  return true;
}

DeviceBuffers::DeviceBuffers(gpu::Context& context, const std::vector<Slot>& slots) {
  for (const Slot& slot : slots) {
    Pair& pair = pairs_.emplace_back(Pair{slot, context.allocate(std::ssize(slot.data), guard_bytes)});
    pointers_.push_back(pair.memory.get());
    pair.memory->write(-guard_bytes, pattern());
    pair.memory->write(std::ssize(slot.data), pattern());
    if (slot.role == Buffer::Role::output) {
      pair.start = context.allocate(std::ssize(slot.data), 0);
    }
  }
  write_inputs();
}

void DeviceBuffers::write_inputs() {
  for (Pair& pair : pairs_) {
    if (!pair.start) {
      pair.memory->write(0, pair.slot.data);
    }
  }
}

void DeviceBuffers::keep_start() {
  for (Pair& pair : pairs_) {
    if (pair.start) {
      pair.start->write(0, pair.slot.data);
    }
  }
}

void DeviceBuffers::reset_outputs(bool only_restored) {
  for (Pair& pair : pairs_) {
    if (pair.start && (pair.slot.restored || !only_restored)) {
      pair.memory->copy_from(*pair.start, std::ssize(pair.slot.data));
    }
  }
}

void DeviceBuffers::fetch_outputs() {
  for (Pair& pair : pairs_) {
    if (pair.start) {
      pair.memory->read(0, pair.slot.data);
    }
  }
}

std::optional<std::string> DeviceBuffers::take_overrun() {
  std::optional<std::string> found;
  std::vector<char> band(guard_bytes);
  for (Pair& pair : pairs_) {
    for (const std::int64_t offset : {-guard_bytes, std::ssize(pair.slot.data)}) {
      pair.memory->read(offset, band);
      if (band != pattern()) {
        found = fmt::format("the kernel wrote {} of {}", offset < 0 ? "before the start" : "past the end",
                            pair.slot.name);
        pair.memory->write(offset, pattern());
      }
    }
  }
  return found;
}

std::optional<std::string> DeviceBuffers::take_changed_input() {
  std::optional<std::string> found;
  for (Pair& pair : pairs_) {
    if (!pair.start && !holds(*pair.memory, pair.slot.data)) {
      found = "the kernel wrote to its input " + pair.slot.name;
      pair.memory->write(0, pair.slot.data);
    }
  }
  return found;
}

} // namespace ridgeline::measure
