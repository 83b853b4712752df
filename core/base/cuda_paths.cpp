#include "core/base/cuda_paths.h"

#include "core/base/error.h"
#include "core/base/process.h"
#include "core/base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <dlfcn.h>
#include <functional>
#include <link.h>

namespace ridgeline::cuda {
namespace {

namespace fs = std::filesystem;
using Folders = std::vector<fs::path>;

constexpr const char* usual_toolkit = "/usr/local/cuda";

struct Layout {
  std::string stem;                    // Of its file, before ".so".
  std::string package_folder;          // Under site-packages/nvidia, until CUDA 13 put all in one.
  std::vector<std::string> companions; // How the names start of the files that it loads by bare name.
  std::vector<int> versions;           // In its file's name, the newest first.
  bool is_versioned_as_cuda = true;
};

Layout layout_of(Library library) {
  switch (library) {
  case Library::nvrtc:
    return {"libnvrtc", "cuda_nvrtc", {"libnvrtc-builtins.so."}, {14, 13, 12}};
  case Library::cublas:
    return {"libcublas", "cublas", {}, {14, 13, 12}};
  case Library::cudnn:
    return {"libcudnn", "cudnn", {}, {9, 8}, false};
  case Library::cupti:
    return {"libcupti", "cuda_cupti", {"libnvperf_host.so"}, {13, 12}};
  }
  throw InternalError("an unknown CUDA library");
}

// With no driver, any release will do.
bool driver_runs(int cuda_major) {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  auto* get_version =
      driver == nullptr ? nullptr : reinterpret_cast<int (*)(int*)>(dlsym(driver, "cuDriverGetVersion"));
  int version = 0;
  return get_version == nullptr || get_version(&version) != 0 || cuda_major <= version / 1000;
}

Folders toolkit_folders(const fs::path& root) {
  return {root / "lib64", root / "lib", root / "extras/CUPTI/lib64"};
}

Folders named_folders() {
  Folders folders;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const char* root = std::getenv(variable); root != nullptr && *root != 0) {
      std::ranges::copy(toolkit_folders(fs::absolute(root)), std::back_inserter(folders));
    }
  }
  return folders;
}

// The empty one stands for the loader's path.
Folders system_folders() {
  Folders folders = toolkit_folders(usual_toolkit);
  folders.emplace(folders.begin());
  return folders;
}

// Only Python itself knows where its packages are. The working folder is left out, being relative.
Folders ask_python_for_its_path() {
  Folders folders;
  try {
    for (const std::string& line :
         split(run_tool({"python3", "-c", R"(import sys; print(*sys.path, sep="\n"))"}), '\n')) {
      if (line.starts_with('/')) {
        folders.emplace_back(line);
      }
    }
  } catch (const WorkError&) {
    return {}; // Ridgeline needs no Python.
  }
  return folders;
}

Folders package_folders(const Layout& layout) {
  static const Folders python_path = ask_python_for_its_path();
  Folders folders;
  for (const fs::path& packages : python_path) {
    for (const std::string& name : {std::string("cu14"), std::string("cu13"), layout.package_folder}) {
      folders.push_back(packages / "nvidia" / name / "lib");
    }
  }
  return folders;
}

// Offers each candidate until one is taken, so that Python is started only when all before it have failed.
void search(const Layout& layout, const std::function<bool(const std::string&)>& take) {
  const auto offer = [&](const Folders& folders, const std::vector<int>& versions) {
    return std::ranges::any_of(versions, [&](int version) {
      return std::ranges::any_of(folders, [&](const fs::path& folder) {
        const fs::path file = folder / fmt::format("{}.so.{}", layout.stem, version);
        std::error_code ignored;
        return (folder.empty() || exists(file, ignored)) && take(file);
      });
    });
  };
  std::vector<int> usable;
  std::vector<int> too_new; // Found all the same, so that the error can say what to upgrade.
  for (const int version : layout.versions) {
    (!layout.is_versioned_as_cuda || driver_runs(version) ? usable : too_new).push_back(version);
  }
  // The toolkit that the user names comes before a newer one elsewhere, which may have dropped the GPU.
  if (offer(named_folders(), usable) || offer(named_folders(), too_new)) {
    return;
  }
  for (const std::vector<int>& versions : {usable, too_new}) {
    if (offer(system_folders(), versions) || offer(package_folders(layout), versions)) {
      return;
    }
  }
}

void open_companions(const Layout& layout, const fs::path& folder) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    if (std::ranges::any_of(layout.companions,
                            [&](const std::string& start) { return name.starts_with(start); })) {
      dlopen(entry.path().c_str(), RTLD_NOW | RTLD_LOCAL);
    }
  }
}

} // namespace

void* open_library(Library library) {
  const Layout layout = layout_of(library);
  void* handle = nullptr;
  search(layout, [&](const std::string& name) {
    handle = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
    return handle != nullptr;
  });
  if (handle != nullptr && !layout.companions.empty()) {
    open_companions(layout, path_of(handle).parent_path());
  }
  return handle;
}

std::vector<std::string> library_candidates(Library library) {
  std::vector<std::string> names;
  search(layout_of(library), [&](const std::string& name) {
    names.push_back(name);
    return false;
  });
  return names;
}

fs::path path_of(void* handle) {
  link_map* map = nullptr;
  dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map));
  return map == nullptr ? fs::path() : fs::path(map->l_name);
}

Folders header_folders(const fs::path& nvrtc_folder) {
  const fs::path root = nvrtc_folder.parent_path();
  const fs::path nvidia = root.parent_path();
  // PyTorch installs none of NVIDIA's packages that have crt/, but it does install Triton, which has a copy.
  const Folders candidates{root / "include",
                           root / "include/cccl",
                           nvidia / "cuda_runtime/include",
                           nvidia / "cuda_nvcc/include",
                           nvidia / "cuda_cccl/include",
                           nvidia.parent_path() / "triton/backends/nvidia/include",
                           fs::path(usual_toolkit) / "include",
                           fs::path(usual_toolkit) / "include/cccl",
                           "/usr/include"};
  Folders folders;
  // One header from each of the packages that a kernel may need.
  for (const char* header : {"cuda_fp16.h", "crt/mma.h", "cuda/std/cstdint"}) {
    const auto found = std::ranges::find_if(candidates, [&](const fs::path& folder) {
      std::error_code ignored;
      return exists(folder / header, ignored);
    });
    if (found != candidates.end() && std::ranges::count(folders, *found) == 0) {
      folders.push_back(*found);
    }
  }
  return folders;
}

} // namespace ridgeline::cuda
