// What Ridgeline needs of NVTX's binary interface, which version 3 never changes. A test compares it with
// NVTX's own headers.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ridgeline::capture::nvtx {

struct EventAttributes {
  std::uint16_t version;
  std::uint16_t size;
  std::uint32_t category;
  std::int32_t colour_type;
  std::uint32_t colour;
  std::int32_t payload_type;
  std::int32_t reserved;
  std::uint64_t payload;
  std::int32_t message_type;
  const void* message;
};

enum MessageType : std::uint8_t { narrow = 1, wide = 2, registered = 3 };
enum PayloadType : std::uint8_t { u64 = 1, i64, f64, u32, i32, f32 };

using Function = void (*)();

struct Callbacks {
  std::size_t size;
  int (*table_of)(int module, Function*** table, unsigned* count);
};

inline constexpr std::uint32_t callbacks_table = 1;
inline constexpr int core_module = 1;
inline constexpr int domain_module = 5;

} // namespace ridgeline::capture::nvtx
