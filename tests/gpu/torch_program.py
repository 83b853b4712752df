"""DEVICE STEPS: a PyTorch program whose NVTX ranges each hold a known number of copies and kernels."""

import sys

import torch
from torch.cuda import nvtx

torch.cuda.set_device(sys.argv[1])
host = torch.randn(1024, 1024).pin_memory()
x = host.cuda()
y = x @ x
y.relu_().neg_()  # So that neither is loaded during the capture.
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    y.relu_().neg_()

for _ in range(int(sys.argv[2])):
    with nvtx.range("upload"):
        x.copy_(host, non_blocking=True)
    with nvtx.range("product"):
        torch.mm(x, x, out=y)
    with nvtx.range("relu"):
        y.relu_()
    with nvtx.range("graph"):
        graph.replay()
torch.cuda.synchronize()
