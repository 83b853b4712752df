#include "core/base/cuda_paths.h"
#include "core/device/backend/cuda/vendors.h"
#include "core/device/backend/gpu/shared_library.h"
#include "core/task/keys.h"

#include <fmt/core.h>

namespace ridgeline::cuda {
namespace {

RIDGELINE_CUDNN_CONSTANTS(RIDGELINE_DEFINE)

constexpr std::size_t max_algorithms = 3;

gpu::SharedLibrary find_cudnn() {
  return gpu::SharedLibrary(open_library(Library::cudnn));
}

void check_dnn(int status) {
  if (status != 0) {
    throw WorkError(fmt::format("cuDNN failed with status {}", status));
  }
}

Owned make(int (*create)(Handle*), int (*destroy)(Handle)) {
  Handle handle = nullptr;
  check_dnn(create(&handle));
  return {handle, destroy};
}

struct Functions {
  explicit Functions(const gpu::SharedLibrary& library){
      RIDGELINE_CUDNN_FUNCTIONS(RIDGELINE_BIND)} RIDGELINE_CUDNN_FUNCTIONS(RIDGELINE_DECLARE)
};

// A convolution's descriptors and buffers, which its algorithms share.
class Convolution : Functions {
public:
  Convolution(const gpu::SharedLibrary& library, const Task& task, Stream& stream,
              std::span<gpu::Memory* const> buffers)
      : Functions(library), scales_(task), channels_last_(task.keys.at("layout") == "nhwc"),
        type_(std::map<std::string, int>{
            {"f32", dnn_f32}, {"f64", dnn_f64}, {"f16", dnn_f16}, {"bf16", dnn_bf16}}
                  .at(to_string(task.type))),
        input_(pointer_to(*buffers[0])), weights_(pointer_to(*buffers[1])), output_(pointer_to(*buffers[2])) {
    check_dnn(cudnnSetStream(handle_.get(), stream.handle()));
    const std::vector<int> order = task.program.arguments();
    const tensor::Tensor& weights = task.program.tensors[order[1]];
    const int layout = channels_last_ ? dnn_nhwc : dnn_nchw;
    x_ = describe(task.program.tensors[order[0]].shape, layout, channels_last_);
    y_ = describe(task.program.tensors[order[2]].shape, layout, channels_last_);
    const std::vector<int> w(weights.shape.begin(), weights.shape.end());
    check_dnn(cudnnSetFilter4dDescriptor(filter_.get(), type_, layout, w[0], w[1], w[2], w[3]));
    describe_window(task.keys);
    if (channels_last_) {
      // Its fast kernels want the weights' channels last too. That change counts, unless they are constant.
      given_ = describe(weights.shape, dnn_nchw, false);
      wanted_ = describe(weights.shape, dnn_nhwc, false);
      reordered_.emplace(stream, weights.bytes(), 0);
      reorder();
      reorders_ = !weights.constant;
    }
  }

  [[nodiscard]] std::vector<Trialled> fastest() const {
    std::vector<Trialled> found(16);
    int count = 0;
    check_dnn(cudnnFindConvolutionForwardAlgorithm(handle_.get(), x_.get(), filter_.get(), window_.get(),
                                                   y_.get(), static_cast<int>(found.size()), &count,
                                                   found.data()));
    found.resize(count);
    std::erase_if(found, [](const Trialled& one) { return one.status != 0; });
    found.resize(std::min(found.size(), max_algorithms));
    return found;
  }

  void run(const Trialled& way, void* workspace) {
    if (reorders_) {
      reorder();
    }
    if (is_half()) {
      check_dnn(cudnnSetConvolutionMathType(window_.get(), way.math));
    }
    check_dnn(cudnnConvolutionForward(handle_.get(), scales_.one.data(), x_.get(), input_, filter_.get(),
                                      reordered_ ? pointer_to(*reordered_) : weights_, window_.get(),
                                      way.algorithm, workspace, way.workspace_bytes, scales_.zero.data(),
                                      y_.get(), output_));
  }

private:
  [[nodiscard]] bool is_half() const { return type_ == dnn_f16 || type_ == dnn_bf16; }

  // cuDNN takes the sizes as n, c, h, w in either layout.
  Owned describe(const std::vector<std::int64_t>& shape, int layout, bool shape_has_channels_last) {
    const std::vector<int> s(shape.begin(), shape.end());
    Owned tensor = make(cudnnCreateTensorDescriptor, cudnnDestroyTensorDescriptor);
    check_dnn(shape_has_channels_last
                  ? cudnnSetTensor4dDescriptor(tensor.get(), layout, type_, s[0], s[3], s[1], s[2])
                  : cudnnSetTensor4dDescriptor(tensor.get(), layout, type_, s[0], s[1], s[2], s[3]));
    return tensor;
  }

  void describe_window(Keys keys) {
    const auto list = [&](const char* key, std::size_t count, std::int64_t least) {
      const std::vector<std::int64_t> values = read_list(keys, key, count, least, "");
      return std::vector<int>(values.begin(), values.end());
    };
    const std::vector<int> pad = list("pad", 4, 0);
    const std::vector<int> stride = list("stride", 2, 1);
    const std::vector<int> dilation = list("dilation", 2, 1);
    if (pad[0] != pad[2] || pad[1] != pad[3]) {
      throw WorkError("cuDNN pads both sides alike");
    }
    check_dnn(cudnnSetConvolution2dDescriptor(window_.get(), pad[0], pad[1], stride[0], stride[1],
                                              dilation[0], dilation[1], dnn_correlation,
                                              type_ == dnn_f64 ? dnn_f64 : dnn_f32));
    check_dnn(cudnnSetConvolutionGroupCount(window_.get(), std::stoi(keys.at("groups"))));
    check_dnn(cudnnSetConvolutionMathType(window_.get(), is_half() ? dnn_tensor_cores : dnn_fma_only));
  }

  void reorder() {
    check_dnn(cudnnTransformTensor(handle_.get(), scales_.one.data(), given_.get(), weights_,
                                   scales_.zero.data(), wanted_.get(), pointer_to(*reordered_)));
  }

  Scales scales_;
  bool channels_last_;
  int type_;
  void* input_;
  void* weights_;
  void* output_;
  Owned handle_ = make(cudnnCreate, cudnnDestroy);
  Owned filter_ = make(cudnnCreateFilterDescriptor, cudnnDestroyFilterDescriptor);
  Owned window_ = make(cudnnCreateConvolutionDescriptor, cudnnDestroyConvolutionDescriptor);
  Owned x_{nullptr, nullptr};
  Owned y_{nullptr, nullptr};
  Owned given_{nullptr, nullptr};
  Owned wanted_{nullptr, nullptr};
  std::optional<DeviceMemory> reordered_;
  bool reorders_ = false;
};

class Algorithm final : public OnStream<Vendor> {
public:
  // A grouped convolution may launch kernels for each group.
  Algorithm(std::shared_ptr<Convolution> convolution, const Trialled& way, Stream& stream,
            std::int64_t groups)
      : OnStream(stream, vendor_commands * groups), convolution_(std::move(convolution)), way_(way),
        workspace_(stream, static_cast<std::int64_t>(way.workspace_bytes), 0) {}

  [[nodiscard]] std::string name() const override { return "cuDNN"; }
  void run() override { convolution_->run(way_, pointer_to(workspace_)); }

private:
  std::shared_ptr<Convolution> convolution_;
  Trialled way_;
  DeviceMemory workspace_;
};

} // namespace

bool has_cudnn() {
  return static_cast<bool>(find_cudnn());
}

std::vector<std::unique_ptr<Vendor>> make_cudnn(const Task& task, Stream& stream,
                                                std::span<gpu::Memory* const> buffers) {
  std::vector<std::unique_ptr<Vendor>> found;
  if (const gpu::SharedLibrary library = find_cudnn();
      library && task.program.stages.size() == 1 && !is_integer(task.type) &&
      task.keys.at("x_layout") == "layout" && task.program.tensors.front().shape.size() == 4) {
    const auto convolution = std::make_shared<Convolution>(library, task, stream, buffers);
    for (const Trialled& way : convolution->fastest()) {
      found.push_back(
          std::make_unique<Algorithm>(convolution, way, stream, std::stoi(task.keys.at("groups"))));
    }
  }
  return found;
}

} // namespace ridgeline::cuda
