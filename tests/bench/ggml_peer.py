"""ggml's product of GGUF weights and f32 activations, with the weights repacked as llama.cpp has them."""

import ctypes
from ctypes import c_bool, c_char_p, c_int, c_int64, c_size_t, c_void_p
from importlib.metadata import distribution

import numpy as np
import torch

TYPES = {"f32": 0, "q4_0": 2, "q8_0": 8}
PACKAGE = distribution("llama-cpp-python")
# Its handle also finds the functions of the library that it needs.
LIBRARY = ctypes.CDLL(str(PACKAGE.locate_file("llama_cpp/lib/libggml-cpu.so")))


class Settings(ctypes.Structure):
    _fields_ = (("bytes", c_size_t), ("memory", c_void_p), ("allocates_nothing", c_bool))


def ggml(name, *arguments, gives=c_void_p):
    function = getattr(LIBRARY, "ggml_" + name)
    function.restype = gives
    result = function(*arguments)
    return c_void_p(result) if gives is c_void_p else result


def add_tensor(context, type_name, columns, rows):
    return ggml("new_tensor_2d", context, TYPES[type_name], c_int64(columns), c_int64(rows))


def fill(tensor, data):
    ggml("backend_tensor_set", tensor, c_void_p(data.data_ptr()), c_size_t(0), c_size_t(data.nbytes))


def product(type_name, packed, x):
    backend = ggml("backend_cpu_init")
    ggml("backend_cpu_set_n_threads", backend, torch.get_num_threads())
    device = ggml("backend_get_device", backend)
    lister = ggml(
        "backend_reg_get_proc_address", ggml("backend_cpu_reg"), c_char_p(b"ggml_backend_dev_get_extra_bufts")
    )
    extras = ctypes.CFUNCTYPE(ctypes.POINTER(c_void_p), c_void_p)(lister.value)(device)
    kinds = []
    while extras[len(kinds)]:
        kinds.append(c_void_p(extras[len(kinds)]))

    # The first kind of buffer in which this CPU can multiply such weights, as llama.cpp chooses it.
    for kind in [*kinds, ggml("backend_cpu_buffer_type")]:
        of_weights, context = (ggml("init", Settings(1 << 22, None, True)) for _ in range(2))
        weights = add_tensor(of_weights, type_name, x.shape[1], len(packed))
        activations = add_tensor(context, "f32", x.shape[1], len(x))
        result = ggml("mul_mat", context, weights, activations)
        ggml("backend_alloc_ctx_tensors_from_buft", of_weights, kind)
        if ggml("backend_dev_supports_op", device, result, gives=c_bool):
            break
    ggml("backend_alloc_ctx_tensors", context, backend)
    fill(weights, packed)
    fill(activations, x)
    graph = ggml("new_graph", context)
    ggml("build_forward_expand", graph, result)
    out = np.ctypeslib.as_array(
        ggml("get_data", result, gives=ctypes.POINTER(ctypes.c_float)), (len(x), len(packed))
    )

    def call():
        ggml("backend_graph_compute", backend, graph, gives=c_int)
        return out

    return call
