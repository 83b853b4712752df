// The one place that knows where CUDA's libraries and headers may be. It is this low because the profiler
// needs it too. A library is looked for, in this order:
//   1. under $CUDA_HOME and $CUDA_PATH;
//   2. on the loader's path, and in /usr/local/cuda;
//   3. in the nvidia-* packages of the python3 on PATH, which come with PyTorch, JAX and CuPy.
// In 2 and 3, a release that the driver is too old for comes last.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace ridgeline::cuda {

enum class Library : std::uint8_t { nvrtc, cublas, cudnn, cupti };

// dlopen's handle, which is never closed; null if the library is not installed. The files that the library
// will load by their bare names are loaded with it, since its folder need not be on the loader's path.
[[nodiscard]] void* open_library(Library library);
// What `open_library` would pass to dlopen, in order, for another process to try.
[[nodiscard]] std::vector<std::string> library_candidates(Library library);
// The file behind one of dlopen's handles.
[[nodiscard]] std::filesystem::path path_of(void* handle);

// The include paths that go with the NVRTC in this folder. Python's packages spread the headers over several.
[[nodiscard]] std::vector<std::filesystem::path> header_folders(const std::filesystem::path& nvrtc_folder);

} // namespace ridgeline::cuda
