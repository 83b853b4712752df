"""Writes the models that network_test.py tunes, as onnx_cases.py does."""

import sys
from pathlib import Path

import numpy as np
from onnx import TensorProto, helper
from onnx_cases import Net, normal


def blocks():
    """Its channels fill whole blocks on any CPU, and its names would break careless C or Python."""
    n = Net(17)
    x = n.input('in */ "put"', normal(7, 16, 9, 8), ["batch", 16, 9, 8])
    for _ in range(2):
        x = n.Relu(n.Add(n.norm(n.conv(x, 16, 16, 3), 16), x))
    n.nodes[0].name = 'first "conv" */ \\'
    left = n.Clip(n.conv(x, 16, 16, 3, group=16), 0.0, 6.0)
    right = n.AveragePool(x, kernel_shape=[3, 3], pads=[1, 1, 1, 1])
    joined = n.Sigmoid(n.Mul(n.Concat(left, right, axis=1), normal(32, 1, 1)))
    x = n.Flatten(n.GlobalAveragePool(n.MaxPool(joined, kernel_shape=[2, 2])))
    n.write("blocks", n.Softmax(n.linear(x, 32, 10)), joined)


def products():
    """Only what a vendor library can take."""
    n = Net(17)
    x = n.input("x", normal(1, 16, 6, 5))
    x = n.Clip(n.Add(n.conv(n.Sigmoid(n.conv(x, 16, 32, 1, group=2)), 32, 16, 1), x), 0.0, 6.0)
    rows = n.Reshape(x, [2, 8, 30])
    x = n.Tanh(
        n.Gemm(
            n.Reshape(n.MatMul(rows, n.Reshape(x, [2, 30, 8])), [4, 32]),
            normal(3, 32, scale=0.01),
            normal(3),
            transB=1,
        )
    )
    n.write("products", x)


def moves():
    n = Net(17)
    ids = n.input("ids", np.array([[3, 0, -1, 7]], np.int64))
    x = n.Gather(normal(9, 6), ids)
    x = n.Concat(n.Relu(x), normal(1, 4, 3), axis=2)
    n.write("moves", n.linear(x, 9, 5), n.QuantizeLinear(x, 0.02, np.uint8(100)))


def shared_batch():
    n = Net(17)
    x, z = (n.input(name, normal(5, 4), ["batch", 4]) for name in "xz")
    n.write("shared_batch", n.Add(n.Mul(x, z), n.input("offset", normal(4))))


def save(n, name, *outputs):
    """With no answers."""
    results = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None) for output in outputs]
    graph = helper.make_graph(n.nodes, name, n.declared, results, n.weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])
    (Path(sys.argv[1]) / f"{name}.onnx").write_bytes(model.SerializeToString())


def unknown():
    n = Net(17)
    x = n.Relu(n.conv(n.input("x", normal(1, 2, 4, 4)), 2, 2, 1))
    save(n, "unknown", n.Frobnicate(x), n.Det(x), n.Det(x))


def refused():
    for name, array, shape, steps in [
        ("softmax", normal(1, 4), ["n", 4], lambda n, x: n.Softmax(x, axis=0)),
        ("centred", normal(1, 4), ["n", 4], lambda n, x: n.Sub(x, n.ReduceMean(x, axes=[0]))),
        ("mean", normal(1, 4), ["n", 4], lambda n, x: n.ReduceMean(x, axes=[0])),
        ("second", normal(1, 4), ["n", 4], lambda n, x: n.MatMul(x, n.input("z", normal(4, 1), [4, "n"]))),
        ("moved", normal(1, 4, 3), None, lambda n, x: n.Reshape(n.Transpose(x, perm=[1, 0, 2]), [1, 12])),
        ("truncates", np.zeros(4, np.int32), None, lambda n, x: n.Cast(n.ReduceMean(x), to=1)),
        ("shapeless", normal(1, 4), None, lambda n, x: n.Relu(n.Frobnicate(n.Relu(x)))),
    ]:
        n = Net(17)
        save(n, name, steps(n, n.input("x", array, shape)))


for case in blocks, products, moves, shared_batch, unknown, refused:
    case()
