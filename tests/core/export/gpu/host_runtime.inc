// The calls of CUDA's runtime that a launcher makes, for text that runs on the host. The test does the launches.
#include <cstring>
#include <new>

enum cudaError_t { cudaSuccess, cudaErrorInvalidValue };
enum { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaFuncAttributeMaxDynamicSharedMemorySize };
using cudaStream_t = struct CUstream_st*;

extern "C" {
int live_buffers;
int allowed_shared_bytes;
void (*on_launch)(const void* kernel, unsigned blocks, unsigned threads, int shared_bytes, void** parameters);
}

inline cudaError_t cudaMalloc(void** memory, size_t bytes) {
  *memory = operator new(bytes);
  ++live_buffers;
  return cudaSuccess;
}

inline cudaError_t cudaFree(void* memory) {
  live_buffers -= memory != nullptr;
  operator delete(memory);
  return cudaSuccess;
}

inline cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, int) {
  std::memcpy(to, from, bytes);
  return cudaSuccess;
}

inline cudaError_t cudaFuncSetAttribute(const void*, int, int bytes) {
  allowed_shared_bytes = max(allowed_shared_bytes, bytes);
  return cudaSuccess;
}

inline cudaError_t cudaStreamSynchronize(cudaStream_t) {
  return cudaSuccess;
}

inline cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** parameters, int shared_bytes, cudaStream_t) {
  if (shared_bytes > allowed_shared_bytes) {
    return cudaErrorInvalidValue;
  }
  on_launch(kernel, grid.x, block.x, shared_bytes, parameters);
  return cudaSuccess;
}
