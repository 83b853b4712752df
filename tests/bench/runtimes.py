"""One layer in each runtime that compiles it: torch.compile, ONNX Runtime and OpenVINO, all in f32."""

import onnx
import onnxruntime
import openvino
import torch
from onnx import helper, numpy_helper

OPSETS = [helper.make_opsetid("", 23), helper.make_opsetid("com.microsoft", 1)]


class Layer(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *inputs):
        return self.function(*inputs)


def in_pytorch(function, *inputs):
    """Eager and compiled. What `function` closes over is constant, so the compiler may pack it."""
    compiled = torch.compile(Layer(function).eval(), dynamic=False, options={"freezing": True})
    return {"PyTorch": lambda: function(*inputs), "torch.compile": lambda: compiled(*inputs)}


def in_openvino(model, *inputs, quantises=False):
    """`model` is a function of tensors, or an ONNX model."""
    core = openvino.Core()
    if isinstance(model, onnx.ModelProto):
        model = core.read_model(model.SerializeToString())
    else:
        model = openvino.convert_model(torch.export.export(Layer(model).eval(), inputs))
        model.reshape({position: list(tensor.shape) for position, tensor in enumerate(inputs)})
    settings = {
        "INFERENCE_PRECISION_HINT": "f32",
        "INFERENCE_NUM_THREADS": torch.get_num_threads(),
        "DYNAMIC_QUANTIZATION_GROUP_SIZE": 32 if quantises else 0,
        "ENABLE_CPU_PINNING": False,
    }
    request = core.compile_model(model, "CPU", settings).create_infer_request()
    for position, tensor in enumerate(inputs):
        request.set_input_tensor(position, openvino.Tensor(tensor.numpy(), shared_memory=True))
    result = request.get_output_tensor().data
    # The wrapper's own `infer` spends tens of microseconds on its arguments.
    infer = super(openvino.InferRequest, request).infer

    def call():
        infer({}, True, False)
        return result

    return {"OpenVINO": call}


def onnx_model(nodes, inputs, constants, out):
    """The last node writes Y."""

    def declared(name, tensor):
        return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, tensor.shape)

    graph = helper.make_graph(
        nodes,
        "layer",
        [declared(name, tensor) for name, tensor in inputs.items()],
        [declared("Y", out)],
        [numpy_helper.from_array(tensor.numpy(), name) for name, tensor in constants.items()],
    )
    return helper.make_model(graph, opset_imports=OPSETS, ir_version=10)


def in_onnx_runtime(model, inputs, out, name="ONNX Runtime"):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.log_severity_level = 3
    # Its idle threads would otherwise spin through the other sides' turns.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    binding = session.io_binding()
    for key, tensor in inputs.items():
        binding.bind_ortvalue_input(key, onnxruntime.OrtValue.ortvalue_from_numpy(tensor.numpy()))
    binding.bind_ortvalue_output("Y", onnxruntime.OrtValue.ortvalue_from_numpy(out.numpy()))
    return {name: lambda: session.run_with_iobinding(binding)}


def versions():
    return f"ONNX Runtime {onnxruntime.__version__}, OpenVINO {openvino.__version__.split('-')[0]}"
