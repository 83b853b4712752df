// What Ridgeline needs of CUPTI's range profiler, which CUDA has had since 12.6. Each function takes one of
// these structs. The stand-in for CUPTI reads them through NVIDIA's own headers.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ridgeline::cuda::cupti {

inline constexpr int not_supported = 27;
inline constexpr int no_permission = 35;
inline constexpr int already_subscribed = 39;

// `bytes` ends at a struct's last field, with no padding after it.
struct Head {
  std::size_t bytes = 0;
  void* reserved = nullptr;
};

struct ChipName {
  Head head{32};
  std::size_t device = 0;
  const char* chip = nullptr;
};

struct Availability {
  Head head{40};
  void* context = nullptr;
  std::size_t image_bytes = 0;
  std::uint8_t* image = nullptr;
};

struct HostStart {
  Head head{48};
  int kind = 0; // The range profiler.
  const char* chip = nullptr;
  const std::uint8_t* availability = nullptr;
  void* host = nullptr;
};

// For the functions that take only a host object or a profiler.
struct OnObject {
  Head head{24};
  void* object = nullptr;
};

struct AddMetrics {
  Head head{40};
  void* host = nullptr;
  const char* const* names = nullptr;
  std::size_t count = 0;
};

// For the functions that give one count: a config's bytes, or the ranges that were dropped.
struct Count {
  Head head{32};
  void* object = nullptr;
  std::size_t count = 0;
};

// For the functions that fill a config, or prepare the counters' data.
struct Image {
  Head head{40};
  void* object = nullptr;
  std::size_t image_bytes = 0;
  std::uint8_t* image = nullptr;
};

struct Enable {
  Head head{32};
  void* context = nullptr;
  void* profiler = nullptr;
};

struct DataSize {
  Head head{64};
  void* profiler = nullptr;
  const char* const* names = nullptr;
  std::size_t count = 0;
  std::size_t max_ranges = 0;
  std::uint32_t max_nodes = 0;
  std::size_t data_bytes = 0;
};

struct SetConfig {
  Head head{90};
  void* profiler = nullptr;
  std::size_t config_bytes = 0;
  const std::uint8_t* config = nullptr;
  std::size_t data_bytes = 0;
  std::uint8_t* data = nullptr;
  int range = 1;  // One for each kernel.
  int replay = 2; // CUPTI runs a kernel again for each pass, with its memory restored.
  std::size_t max_ranges = 0;
  std::uint16_t levels = 1;
  std::uint16_t lowest_level = 1;
  std::size_t pass = 0;
  std::uint16_t target_level = 1;
};

struct Stop {
  Head head{41};
  void* profiler = nullptr;
  std::size_t pass = 0;
  std::size_t target_level = 0;
  std::uint8_t has_all_passes = 0;
};

struct DataInfo {
  Head head{40};
  const std::uint8_t* data = nullptr;
  std::size_t data_bytes = 0;
  std::size_t ranges = 0;
};

struct Evaluate {
  Head head{72};
  void* host = nullptr;
  const std::uint8_t* data = nullptr;
  std::size_t data_bytes = 0;
  std::size_t range = 0;
  const char* const* names = nullptr;
  std::size_t count = 0;
  double* values = nullptr;
};

} // namespace ridgeline::cuda::cupti
