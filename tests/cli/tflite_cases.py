"""Writes small TFLite models, with the answers of LiteRT's reference kernels, into the folder that is given.

Each is made in f32 first. The ranges that its tensors take then give the scales of a quantised one.
"""

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from network_case import write_case

SAME, VALID = schema.Padding.SAME, schema.Padding.VALID
RELU, RELU6 = schema.ActivationFunctionType.RELU, schema.ActivationFunctionType.RELU6
# The outputs of these have their input's scale.
MOVING = {"AVERAGE_POOL_2D", "MAX_POOL_2D", "PAD", "RESHAPE", "SQUEEZE", "TRANSPOSE"}


def filled(kind, **fields):
    table = getattr(schema, kind + "T")()
    for name, value in fields.items():
        assert hasattr(table, name), name
        setattr(table, name, value)
    return table


class Net:
    """Tensors are positions. `ranges` has the least and the greatest number of each operator's output."""

    def __init__(self, dtype=np.float32, ranges=None):
        self.dtype, self.ranges = np.dtype(dtype), ranges
        self.random = np.random.default_rng(0)
        self.tensors, self.buffers, self.codes, self.operators = [], [schema.BufferT()], [], []

    def normal(self, *shape, scale=1.0):
        return (self.random.standard_normal(shape) * scale).astype(np.float32)

    def tensor(self, shape, dtype, data=None, quantisation=None):
        if data is not None:
            self.buffers.append(filled("Buffer", data=np.frombuffer(data.astype(dtype).tobytes(), np.uint8)))
        kind = getattr(schema.TensorType, np.dtype(dtype).name.upper())
        buffer = 0 if data is None else len(self.buffers) - 1
        name = f"t{len(self.tensors)}"
        self.tensors.append(
            filled("Tensor", shape=shape, type=kind, buffer=buffer, name=name, quantization=quantisation)
        )
        return len(self.tensors) - 1

    def spanning(self, low, high):
        scale = (max(high, 0) - min(low, 0)) / 255
        zero = np.iinfo(self.dtype).min - round(min(low, 0) / scale)
        return filled("QuantizationParameters", scale=[scale], zeroPoint=[zero])

    def integers(self, values):
        return self.tensor(np.shape(values), np.int32, np.array(values))

    def constant(self, array, channels_axis=None):
        """In int8, weights have a scale for each channel."""
        if not self.ranges:
            return self.tensor(array.shape, np.float32, array)
        if self.dtype == np.int8 and channels_axis is not None:
            return self.by_channel(array, channels_axis)
        how = self.spanning(float(array.min()), float(array.max()))
        limits = np.iinfo(self.dtype)
        stored = np.clip(np.round(array / how.scale[0]) + how.zeroPoint[0], limits.min, limits.max)
        return self.tensor(array.shape, self.dtype, stored, how)

    def by_channel(self, array, axis):
        scales = np.abs(array).max(tuple(set(range(array.ndim)) - {axis}), keepdims=True) / 127
        how = filled(
            "QuantizationParameters",
            scale=scales.ravel(),
            zeroPoint=[0] * scales.size,
            quantizedDimension=axis,
        )
        return self.tensor(array.shape, np.int8, np.round(array / scales), how)

    def bias(self, x, weights, count):
        array = self.normal(count, scale=0.3)
        if not self.ranges:
            return self.constant(array)
        scales = np.float32(self.tensors[weights].quantization.scale) * self.tensors[x].quantization.scale[0]
        how = filled("QuantizationParameters", scale=scales, zeroPoint=[0] * len(scales))
        return self.tensor([count], np.int32, np.round(array / scales), how)

    def output_of(self, op, inputs):
        """LiteRT works out its shape."""
        if not self.ranges or op == "DEQUANTIZE":
            return self.tensor([], np.int32 if op == "SHAPE" else np.float32)
        if op in MOVING:
            how = self.tensors[inputs[0]].quantization
        elif op in ("LOGISTIC", "SOFTMAX"):
            how = self.spanning(0, 255 / 256)
        else:
            how = self.spanning(*self.ranges[len(self.operators)])
        return self.tensor([], self.dtype, quantisation=how)

    def op(self, op, inputs, options=None, outputs=None, **fields):
        outputs = outputs or [self.output_of(op, inputs)]
        code = getattr(schema.BuiltinOperator, op)
        self.codes.append(filled("OperatorCode", builtinCode=code, deprecatedBuiltinCode=min(code, 127)))
        operator = filled("Operator", opcodeIndex=len(self.codes) - 1, inputs=inputs, outputs=outputs)
        if options:
            operator.builtinOptions = filled(options + "Options", **fields)
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, options + "Options")
        self.operators.append(operator)
        return outputs[0]

    def conv(self, x, shape, activation=0, stride=(1, 1), padding=SAME, multiplier=None, **fields):
        """`shape` is that of the weights. With a multiplier, it is depthwise."""
        axis = 3 if multiplier else 0
        weights = self.constant(self.normal(*shape, scale=(2 * shape[axis] / np.prod(shape)) ** 0.5), axis)
        fields.update(
            padding=padding, strideH=stride[0], strideW=stride[1], fusedActivationFunction=activation
        )
        inputs = [x, weights, self.bias(x, weights, shape[axis])]
        if multiplier:
            return self.op(
                "DEPTHWISE_CONV_2D", inputs, "DepthwiseConv2D", depthMultiplier=multiplier, **fields
            )
        return self.op("CONV_2D", inputs, "Conv2D", **fields)

    def pool(self, op, x):
        return self.op(op, [x], "Pool2D", padding=SAME, strideH=2, strideW=1, filterHeight=3, filterWidth=2)

    def packed(self, outputs):
        graph = filled(
            "SubGraph", tensors=self.tensors, inputs=[0], outputs=outputs, operators=self.operators
        )
        model = filled("Model", version=3, operatorCodes=self.codes, subgraphs=[graph], buffers=self.buffers)
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        return bytes(builder.Output())

    def run(self, x, outputs):
        interpreter = Interpreter(
            model_content=self.packed(outputs), experimental_op_resolver_type=OpResolverType.BUILTIN_REF
        )
        interpreter.allocate_tensors()
        interpreter.set_tensor(0, x)
        interpreter.invoke()
        return {f"t{output}": interpreter.get_tensor(output) for output in outputs}


def mobile_blocks(n, x):
    x = n.op("PAD", [x, n.integers([[0, 0], [0, 1], [1, 1], [0, 0]])])
    stem = n.conv(x, (8, 3, 3, 3), RELU6, (2, 2), VALID)
    x = n.conv(n.conv(stem, (1, 3, 3, 16), RELU, multiplier=2), (8, 1, 1, 16))
    block = n.op("ADD", [x, stem], "Add")
    mean = n.op("MEAN", [block, n.integers([1, 2])], "Reducer", keepDims=True)
    gated = n.op("MUL", [block, n.op("LOGISTIC", [n.conv(mean, (8, 1, 1, 8))])], "Mul")
    weights = n.constant(n.normal(10, 8, scale=0.4))
    x = n.op("SQUEEZE", [mean], "Squeeze", squeezeDims=[1, 2])
    logits = n.op("FULLY_CONNECTED", [x, weights, n.bias(x, weights, 10)], "FullyConnected")
    return [stem, block, gated, logits, n.op("SOFTMAX", [logits], "Softmax", beta=0.7)]


def single_steps(n, x):
    """Each output is a step or two from the input, so that rounding does not add up."""
    pooled = n.pool("MAX_POOL_2D", x)
    joined = n.tensor([], n.dtype, quantisation=n.tensors[x].quantization)
    turned = n.op("TRANSPOSE", [x, n.integers([0, 3, 2, 1])])
    rows = n.op("RESHAPE", [x, n.integers([-1, 33])])
    weights = n.constant(n.normal(4, 33, scale=0.2), 0)
    return [
        n.conv(x, (5, 2, 3, 3), RELU, dilationHFactor=2),
        n.conv(x, (1, 2, 3, 3), stride=(2, 3), multiplier=1),
        n.op("CONCATENATION", [pooled, n.pool("AVERAGE_POOL_2D", x)], "Concatenation", [joined], axis=-1),
        n.op("SUB", [x, n.constant(n.normal(3))], "Sub", fusedActivationFunction=RELU),
        n.op("MEAN", [x, n.integers([2, 1])], "Reducer"),
        n.op("FULLY_CONNECTED", [rows, weights, -1], "FullyConnected", fusedActivationFunction=RELU6),
        *(n.op(op, [x]) for op in ("HARD_SWISH", "RELU", "RELU6")),
        turned,
    ]


def float_steps(n, x):
    size = n.op("ABS", [x])
    half = n.op("DEQUANTIZE", [n.tensor([4, 1, 1, 3], np.float16, n.normal(4, 1, 1, 3))])
    parts = [n.op(op, [x]) for op in ("EXP", "NEG", "RELU_N1_TO_1", "RELU_0_TO_1", "TANH")]
    parts += [n.op("GELU", [x], "Gelu", approximate=rough) for rough in (False, True)]
    parts += [n.op("LEAKY_RELU", [x], "LeakyRelu", alpha=0.1), n.op("SQRT", [size])]
    parts += [n.op(op, [x, n.constant(n.normal(1, 3))]) for op in ("MAXIMUM", "MINIMUM", "PRELU")]
    parts += [n.op("SQUARED_DIFFERENCE", [x, size]), n.op("DIV", [x, n.op("RSQRT", [size])], "Div")]
    halves = [n.tensor([], np.float32) for _ in range(2)]
    n.op("SPLIT", [n.integers(1), x], "Split", halves, numSplits=2)
    cut = [n.integers(bounds) for bounds in ([0, 1, -1], [1, 9, 0], [1, 3, -2])]
    first = [n.op("SHAPE", [x], "Shape", outType=schema.TensorType.INT32), *map(n.integers, ([0], [1], [1]))]
    batch = n.op("STRIDED_SLICE", first, "StridedSlice", [n.tensor([], np.int32)], shrinkAxisMask=1)
    sizes = n.op("PACK", [batch, n.integers(-1)], "Pack", [n.tensor([], np.int32)], valuesCount=2)
    shade = n.tensor([], np.int8, quantisation=filled("QuantizationParameters", scale=[0.04], zeroPoint=[5]))
    n.op("QUANTIZE", [x], outputs=[shade])
    return [
        n.op("CONCATENATION", parts, "Concatenation", axis=1),
        n.op("CONV_2D", [x, half, n.constant(n.normal(4))], "Conv2D", strideH=1, strideW=1),
        n.op("BATCH_MATMUL", halves, "BatchMatMul", adjY=True),
        n.op("STRIDED_SLICE", [x, *cut], "StridedSlice", endMask=5),
        n.op("RESHAPE", [n.op("SUM", [x, n.integers([3])], "Reducer"), sizes]),
        n.op("EXPAND_DIMS", [n.op("REDUCE_MAX", [x, n.integers([1, 2])], "Reducer"), n.integers(0)]),
        n.op("DEQUANTIZE", [shade]),
    ]


def write(build, quantised_types=(), levels=1):
    n = Net()
    x = n.normal(2, 10, 11, 3, scale=2)
    outputs = build(n, n.tensor(x.shape, np.float32))
    write_case(build.__name__, n.packed(outputs), {"t0": x}, n.run(x, outputs))
    taken = n.run(x, [operator.outputs[0] for operator in n.operators]).values()
    ranges = [(float(array.min()), float(array.max())) for array in taken]
    for dtype in quantised_types:
        n = Net(dtype, ranges)
        x = n.normal(*x.shape, scale=2)
        how = n.spanning(float(x.min()), float(x.max()))
        stored = np.clip(
            np.round(x / how.scale[0]) + how.zeroPoint[0], np.iinfo(dtype).min, np.iinfo(dtype).max
        )
        stored = stored.astype(dtype)
        outputs = build(n, n.tensor(x.shape, dtype, quantisation=how))
        name = f"{build.__name__}_{n.dtype}"
        write_case(name, n.packed(outputs), {"t0": stored}, n.run(stored, outputs), levels=levels)


if __name__ == "__main__":
    write(mobile_blocks, (np.uint8, np.int8), levels=3)
    write(single_steps, (np.uint8, np.int8))
    write(float_steps)
