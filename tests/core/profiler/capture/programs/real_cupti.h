// For a stand-in to pass a call on to the real CUPTI.
#pragma once

#include <dlfcn.h>

template <typename Function>
Function* real(Function* /*ours*/, const char* name) {
  static void* const library = dlopen(REAL_CUPTI, RTLD_NOW | RTLD_DEEPBIND);
  return reinterpret_cast<Function*>(dlsym(library, name));
}
