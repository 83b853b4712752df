#include "core/device/backend/cuda/vendors.h"
#include "core/device/backend/gpu/shared_library.h"
#include "core/base/cuda_paths.h"

#include <fmt/core.h>

namespace ridgeline::cuda {
namespace {

RIDGELINE_CUBLAS_CONSTANTS(RIDGELINE_DEFINE)

gpu::SharedLibrary find_cublas() {
  return gpu::SharedLibrary(open_library(Library::cublas));
}

void check_blas(int status) {
  if (status != 0) {
    throw WorkError(fmt::format("cuBLAS failed with status {}", status));
  }
}

class Gemm final : public OnStream<Vendor> {
public:
  Gemm(const gpu::SharedLibrary& library, const Task& task, Stream& stream,
       std::span<gpu::Memory* const> buffers)
      : OnStream(stream, vendor_commands), m_(std::stoi(task.keys.at("m"))), n_(std::stoi(task.keys.at("n"))),
        k_(std::stoi(task.keys.at("k"))), dense_(task.op == "dense"),
        batch_(dense_ ? 1 : std::stoi(task.keys.at("batch"))), scales_(task),
        type_(std::map<std::string, int>{
            {"f32", blas_f32}, {"f64", blas_f64}, {"f16", blas_f16}, {"bf16", blas_bf16}}
                  .at(to_string(task.type))),
        a_(pointer_to(*buffers[0])), b_(pointer_to(*buffers[1])), c_(pointer_to(*buffers[2])) {
    RIDGELINE_CUBLAS_FUNCTIONS(RIDGELINE_BIND)
    Handle handle = nullptr;
    check_blas(cublasCreate_v2(&handle));
    handle_ = Owned(handle, cublasDestroy_v2);
    check_blas(cublasSetStream_v2(handle, stream.handle()));
    check_blas(cublasSetMathMode(handle, blas_full_precision_sums));
  }

  [[nodiscard]] std::string name() const override { return "cuBLAS"; }

  // cuBLAS reads a row-major matrix as its transpose, so it is asked for Cᵀ = Bᵀ Aᵀ.
  void run() override {
    check_blas(cublasGemmStridedBatchedEx(
        handle_.get(), dense_ ? blas_transposed : blas_plain, blas_plain, n_, m_, k_, scales_.one.data(), b_,
        type_, dense_ ? k_ : n_, 1LL * k_ * n_, a_, type_, k_, 1LL * m_ * k_, scales_.zero.data(), c_, type_,
        n_, 1LL * m_ * n_, batch_, type_ == blas_f64 ? blas_compute_f64 : blas_compute_f32,
        blas_any_algorithm));
  }

private:
  RIDGELINE_CUBLAS_FUNCTIONS(RIDGELINE_DECLARE)
  int m_;
  int n_;
  int k_;
  bool dense_;
  int batch_;
  Scales scales_;
  int type_;
  void* a_;
  void* b_;
  void* c_;
  Owned handle_{nullptr, nullptr};
};

} // namespace

std::vector<std::string> vendor_names() {
  std::vector<std::string> names;
  if (find_cublas()) {
    names.emplace_back("cuBLAS");
  }
  if (has_cudnn()) {
    names.emplace_back("cuDNN");
  }
  return names;
}

std::vector<std::unique_ptr<Vendor>> make_cublas(const Task& task, Stream& stream,
                                                 std::span<gpu::Memory* const> buffers) {
  std::vector<std::unique_ptr<Vendor>> found;
  if ((task.op == "matmul" || task.op == "dense") && task.program.stages.size() == 1 &&
      !is_integer(task.type)) {
    if (const gpu::SharedLibrary library = find_cublas()) {
      found.push_back(std::make_unique<Gemm>(library, task, stream, buffers));
    }
  }
  return found;
}

} // namespace ridgeline::cuda
