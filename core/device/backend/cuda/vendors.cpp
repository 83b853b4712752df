#include "core/device/backend/cuda/vendors.h"

#include "core/base/cuda_paths.h"
#include "core/device/backend/gpu/vendor_product.h"
#include "core/runtime/network/nvidia.h"

#include <algorithm>
#include <map>

namespace ridgeline::cuda {
namespace {

constexpr int max_algorithms = 3;
// A library's call may queue this many kernels, and a grouped convolution as many for each group.
constexpr std::int64_t vendor_commands = 16;

class VendorAlgorithm final : public OnStream<Vendor> {
public:
  VendorAlgorithm(const rl_product& product, std::shared_ptr<void> layer, int algorithm,
                  std::vector<void*> tensors, Stream& stream)
      : OnStream(stream, vendor_commands * std::max<std::int64_t>(product.groups, 1)),
        name_(product.is_convolution != 0 ? "cuDNN" : "cuBLAS"), layer_(std::move(layer)),
        algorithm_(algorithm), tensors_(std::move(tensors)) {}

  [[nodiscard]] std::string name() const override { return name_; }

  void run() override {
    if (rl_nvidia_run(layer_.get(), algorithm_, tensors_.data()) != 0) {
      throw WorkError(name_ + " failed");
    }
  }

private:
  std::string name_;
  std::shared_ptr<void> layer_;
  int algorithm_;
  std::vector<void*> tensors_;
};

bool is_bare_product(const Task& task) {
  return (task.op == "matmul" || task.op == "dense" ||
          (task.op == "conv2d" && task.keys.at("x_layout") == "layout" && task.keys.at("grad") == "none")) &&
         task.program().stages.size() == 1;
}

} // namespace

std::vector<std::string> vendor_names() {
  std::vector<std::string> names;
  if (open_library(Library::cublas) != nullptr) {
    names.emplace_back("cuBLAS");
  }
  if (open_library(Library::cudnn) != nullptr) {
    names.emplace_back("cuDNN");
  }
  return names;
}

std::vector<std::unique_ptr<Vendor>> make_vendors(const Task& task, Stream& stream,
                                                  std::span<gpu::Memory* const> buffers) {
  const std::map<Type, rl_nvidia_type> types{{Type::f32, RL_NVIDIA_F32},
                                             {Type::f64, RL_NVIDIA_F64},
                                             {Type::f16, RL_NVIDIA_F16},
                                             {Type::bf16, RL_NVIDIA_BF16}};
  std::vector<std::unique_ptr<Vendor>> found;
  // The runtime opens a library by its bare name, which finds one that is already loaded from any folder.
  if (!is_bare_product(task) || !types.contains(task.type) ||
      open_library(task.op == "conv2d" ? Library::cudnn : Library::cublas) == nullptr) {
    return found;
  }
  const rl_product product = product_of(task);
  const std::vector<void*> tensors{pointer_to(*buffers[0]), pointer_to(*buffers[1]), pointer_to(*buffers[2])};
  if (void* opened =
          rl_nvidia_create(&product, types.at(task.type), max_algorithms, tensors.data(), stream.handle())) {
    const std::shared_ptr<void> layer(opened, rl_nvidia_destroy);
    for (int algorithm = 0; algorithm < rl_nvidia_algorithms(opened); ++algorithm) {
      found.push_back(std::make_unique<VendorAlgorithm>(product, layer, algorithm, tensors, stream));
    }
  }
  return found;
}

} // namespace ridgeline::cuda
