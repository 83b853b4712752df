#include "core/task/operators/sparse/sparse_file.h"

#include "core/base/error.h"
#include "core/base/files/byte_stream.h"

namespace ridgeline {

SparseFile read_sparse_file(const std::filesystem::path& path) {
  // A zip file starts with "PK".
  SparseFile file = ByteStream(path).peek() == 'P' ? read_scipy_npz(path) : read_matrix_market(path);
  if (file.corners.empty()) {
    throw InputError(path.string() + " has no entries, so there is nothing to multiply");
  }
  return file;
}

} // namespace ridgeline
