// What a CUDA text compiled for the host and the program that runs it know of each other.
#pragma once

struct uint3 {
  unsigned x, y, z;
};

namespace cuda_host {

inline constexpr long max_dynamic_bytes = 256 << 10;
// Past the bytes that a launch asks for, so many more are watched for writes.
inline constexpr long watched_bytes = 4096;

struct Bridge {
  uint3 thread, block, block_size, grid_size;
  void (*sync_block)();
  void (*sync_warp)(unsigned lanes);
  void (*fail)(const char* message); // Ends the launch.
  alignas(1024) unsigned char dynamic_shared[max_dynamic_bytes + watched_bytes];
};

// A table of these ends with a null name.
struct Entry {
  const char* name;
  void (*call)(void** parameters);
  const unsigned long* parameter_sizes; // Ends with 0.
};

} // namespace cuda_host
