// Links kernels' objects with the runtime, through the system's C compiler and binutils. Only the entry
// points stay global, so that any number of exports link into one program.
#pragma once

#include <string>
#include <vector>

namespace ridgeline::exporting {

struct Part {
  std::string object;  // An Artefact::object.
  std::string wrapper; // Sources::wrapper.
  std::string isa;     // Its Artefact::isa.
};

struct Binaries {
  std::string archive;
  std::string shared;
};

struct NetworkParts {
  std::string isa;                    // That it is built for.
  std::string weights_path;           // The wrapper takes it in as weights.bin.
  bool has_batches = false;           // `run_batch` is an entry point too.
  std::vector<std::string> objects;   // The wrapper knows the kernel of each by its kernel_symbol.
  std::vector<std::string> sources;   // Of core/runtime/network, by name.
  std::vector<std::string> libraries; // As -l takes them.
  std::string wrapper;
};

// How a wrapper knows one of several kernels.
[[nodiscard]] std::string kernel_symbol(std::size_t position);

// All throw WorkError.
[[nodiscard]] Binaries link_kernels(const std::vector<std::string>& kernels, const std::string& wrapper,
                                    const std::string& isa, const std::string& name);
[[nodiscard]] Binaries link_network(const NetworkParts& parts, const std::string& name);
[[nodiscard]] Binaries link_kernel(const Part& part, const std::string& name);
// `chooser` defines the entry points as a wrapper does, and calls those of part N as rl_memberN_create and so
// on.
[[nodiscard]] Binaries link_family(const std::vector<Part>& parts, const std::string& chooser,
                                   const std::string& name);

} // namespace ridgeline::exporting
