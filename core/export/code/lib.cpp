#include "core/export/code/lib.h"

#include "core/export/code/family.h"
#include "core/export/code/linker.h"
#include "core/export/code/network.h"
#include "core/export/code/sources.h"
#include "core/export/folder.h"

#include <algorithm>

namespace ridgeline::exporting {

std::vector<std::filesystem::path> write_lib(store::Library& library, const Order& order) {
  if (std::ranges::any_of(order.studies(),
                          [&](store::StudyId id) { return library.study(id).is_network(); })) {
    return write_network(library, order);
  }
  if (!order.others.empty()) {
    return write_family(library, order);
  }
  const std::string name = kernel_name(library, order);
  const ExportedKernel kernel = find_kernel(library, order);
  const Sources sources = make_sources(kernel, name);
  const Binaries binaries = link_kernel({kernel.artefact.object, sources.wrapper, kernel.artefact.isa}, name);
  return write_files(order, {{name + ".h", sources.header},
                             {"lib" + name + ".so", binaries.shared},
                             {"lib" + name + ".a", binaries.archive},
                             {name + "Config.cmake", sources.cmake},
                             {name + ".py", sources.python}});
}

} // namespace ridgeline::exporting
