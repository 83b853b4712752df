#include "core/library/store/records.h"

#include "core/base/error.h"
#include "core/task/size_ranges.h"
#include "core/task/sweep/sweep.h"

namespace ridgeline::store {

Kind Study::kind() const {
  if (generator.starts_with("network-")) {
    return Kind::network;
  }
  if (!format.empty()) {
    return Kind::log;
  }
  if (recorded) {
    return Kind::recording;
  }
  if (std::string_view(task).substr(0, task.find(' ')) == sweep_name) {
    return Kind::sweep;
  }
  // A study that waits in the window's queue has only its task, which starts with the file's quoted or bare
  // path.
  if (!fingerprint.empty() || task.starts_with('/') || task.starts_with("'/")) {
    return Kind::user_kernel;
  }
  return has_size_range(task) ? Kind::range : Kind::generated;
}

bool has_kernels(Kind kind) {
  switch (kind) {
  case Kind::generated:
  case Kind::user_kernel:
  case Kind::sweep:
    return true;
  case Kind::range:
  case Kind::network:
  case Kind::recording:
  case Kind::log:
    return false;
  }
  throw InternalError("unknown kind of study");
}

} // namespace ridgeline::store
