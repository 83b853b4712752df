#include "core/device/backend/gpu/shared_library.h"

#include "core/base/cuda_paths.h"
#include "core/base/error.h"

#include <dlfcn.h>

namespace ridgeline::gpu {

SharedLibrary::SharedLibrary(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    handle_ = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ != nullptr) {
      return;
    }
  }
}

std::filesystem::path SharedLibrary::path() const {
  return cuda::path_of(handle_);
}

void* SharedLibrary::address(const char* name) const {
  void* found = dlsym(handle_, name);
  if (found == nullptr) {
    throw WorkError(path().string() + " is too old: it has no " + name + ".");
  }
  return found;
}

} // namespace ridgeline::gpu
