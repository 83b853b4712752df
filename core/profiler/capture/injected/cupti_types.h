// What Ridgeline needs of CUPTI. A record's newer versions only add to its end, so the places of these fields
// hold for CUDA 12 and 13. A test builds records from CUPTI's own headers.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ridgeline::capture::cupti {

enum Kind : std::uint8_t {
  copy = 1,
  memset = 2,
  driver_call = 4,
  runtime_call = 5,
  device = 8,
  context = 9,
  kernel = 10, // CONCURRENT_KERNEL, which does not make kernels wait for each other.
  peer_copy = 22,
  wait = 38,
};

inline constexpr int already_subscribed = 39;
inline constexpr int system_thread_ids = 1;
inline constexpr std::uint32_t flush_forced = 1;
inline constexpr int driver_domain = 1;
inline constexpr int runtime_domain = 2;
inline constexpr int resource_domain = 3;
inline constexpr std::uint32_t context_ending = 2;

struct Functions {
  using Request = void (*)(std::uint8_t**, std::size_t*, std::size_t*);
  using Complete = void (*)(void*, std::uint32_t, std::uint8_t*, std::size_t, std::size_t);
  using Callback = void (*)(void*, int, std::uint32_t, const void*);

  int (*subscribe)(void**, Callback, void*);
  int (*enable_callback)(std::uint32_t, void*, int, std::uint32_t);
  int (*set_thread_ids)(int);
  int (*set_clock)(std::uint64_t (*)());
  int (*set_buffers)(Request, Complete);
  int (*enable)(int);
  int (*flush)(std::uint32_t);
  int (*next_record)(std::uint8_t*, std::size_t, std::uint8_t**);
  int (*dropped)(void*, std::uint32_t, std::size_t*);
  int (*call_name)(int, std::uint32_t, const char**);
  int (*result_text)(int, const char**);
};

} // namespace ridgeline::capture::cupti
