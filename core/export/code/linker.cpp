#include "core/export/code/linker.h"

#include "core/base/error.h"
#include "core/base/process.h"
#include "core/export/embedded.h"
#include "core/space/trial/isa.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::exporting {
namespace {

using Words = std::vector<std::string>;

class Linker {
public:
  explicit Linker(const std::string& isa) : isa_(find_isa(isa)) {}

  // Gives the object's path.
  std::string compile(const std::string& unit, std::string_view source) {
    write_file(at("runtime.h"), embedded::runtime_header);
    write_file(at("ranges.h"), embedded::ranges_header);
    write_file(at("isa.h"), embedded::isa_header);
    write_file(at(unit + ".c"), source);
    run({"cc", "-std=gnu11", "-O2", "-fPIC", "-pthread", "-I", at(""), "-c", at(unit + ".c"), "-o",
         at(unit + ".o")});
    return at(unit + ".o");
  }

  Words objects_of(const Part& part) {
    write_file(at("kernel.o"), part.object);
    return {at("kernel.o"), compile("wrapper", part.wrapper)};
  }

  // Gives each kernel its kernel_symbol.
  Words numbered(const std::vector<std::string>& kernels) {
    Words objects;
    for (const std::string& object : kernels) {
      const std::string symbol = kernel_symbol(objects.size());
      write_file(objects.emplace_back(at(symbol + ".o")), object);
      run({"objcopy", "--redefine-sym=ridgeline_kernel=" + symbol, objects.back()});
    }
    return objects;
  }

  Words objects_of(const NetworkParts& parts) {
    for (const auto& [file, text] : embedded::network_runtime) {
      write_file(at(file), text);
    }
    std::filesystem::create_symlink(parts.weights_path, at("weights.bin"));
    Words objects = numbered(parts.objects);
    for (const std::string& file : parts.sources) {
      objects.push_back(compile(file.substr(0, file.find('.')), embedded::network_runtime.at(file)));
    }
    objects.push_back(compile("wrapper", parts.wrapper));
    if (parts.has_batches) {
      entries_.emplace_back("run_batch");
    }
    std::ranges::transform(parts.libraries, std::back_inserter(libraries_),
                           [](const std::string& each) { return "-l" + each; });
    return objects;
  }

  // Makes them one object, in which only the entry points are global, under this name.
  std::string seal(const Words& objects, const std::string& name) {
    const std::string sealed = at(name + ".export.o");
    Words link{"ld", "-r", "-z", "noexecstack", "-o", sealed};
    link.insert(link.end(), objects.begin(), objects.end());
    Words hide{"objcopy", sealed};
    Words rename = hide;
    for (const std::string& entry : entries_) {
      hide.push_back(fmt::format("--keep-global-symbol=rl_export_{}", entry));
      rename.push_back(fmt::format("--redefine-sym=rl_export_{0}={1}_{0}", entry, name));
    }
    run(link);
    run(hide);
    run(rename);
    return sealed;
  }

  Binaries finish(Words objects, const std::string& name) {
    objects.push_back(compile("runtime", embedded::runtime_source));
    objects.push_back(compile("ranges", embedded::ranges_source));
    const std::string object = seal(objects, name);
    run({"ar", "rcsD", at("archive.a"), object});
    Words link{"cc", "-shared", object, "-o", at("shared.so"), "-Wl,-z,defs", "-pthread"};
    link.insert(link.end(), libraries_.begin(), libraries_.end());
    run(link);
    return {.archive = read_file(at("archive.a")), .shared = read_file(at("shared.so"))};
  }

private:
  [[nodiscard]] std::string at(const std::string& file) const { return folder_.path() / file; }

  void run(Words command) const {
    command.front() = tool_for(isa_, command.front());
    try {
      run_tool(command);
    } catch (const WorkError& error) {
      throw WorkError(
          fmt::format("cannot link the library, which needs a C compiler and binutils: {}", error.what()));
    }
  }

  const Isa& isa_;
  TemporaryFolder folder_;
  Words entries_{"create", "run", "destroy"};
  Words libraries_{"-lm"};
};

} // namespace

std::string kernel_symbol(std::size_t position) {
  return fmt::format("rl_kernel_{}", position);
}

Binaries link_kernels(const std::vector<std::string>& kernels, const std::string& wrapper,
                      const std::string& isa, const std::string& name) {
  Linker linker(isa);
  Words objects = linker.numbered(kernels);
  objects.push_back(linker.compile("wrapper", wrapper));
  return linker.finish(objects, name);
}

Binaries link_network(const NetworkParts& parts, const std::string& name) {
  Linker linker(parts.isa);
  return linker.finish(linker.objects_of(parts), name);
}

Binaries link_kernel(const Part& part, const std::string& name) {
  Linker linker(part.isa);
  return linker.finish(linker.objects_of(part), name);
}

Binaries link_family(const std::vector<Part>& parts, const std::string& chooser, const std::string& name) {
  Linker members(parts.front().isa);
  Words objects;
  for (const Part& part : parts) {
    if (find_isa(part.isa).is_arm() != find_isa(parts.front().isa).is_arm()) {
      throw InputError(
          "one library cannot hold kernels for both x86-64 and AArch64; --target builds all for one");
    }
    objects.push_back(members.seal(members.objects_of(part), fmt::format("rl_member{}", objects.size())));
  }
  Linker linker(parts.front().isa);
  objects.push_back(linker.compile("chooser", chooser));
  return linker.finish(objects, name);
}

} // namespace ridgeline::exporting
