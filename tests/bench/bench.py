"""Measures Ridgeline against its speed targets; docs/benchmarks.md gives the method."""

import argparse
import sys
import time

import budget
import bursts
import fleet
import kernels
import layers
import library
import networks
import opencl
import operators
import page
import ranges
import search
import sources
import timeline
import traces
import transfer
import tuner
from product import Run

GROUPS = {
    "matmul": operators.matmul,
    "conv": operators.one_conv,
    "products": operators.products,
    "resnet": operators.resnet,
    "depthwise": operators.depthwise,
    "conv3d": operators.conv3d,
    "mttkrp": operators.mttkrp,
    "contractions": operators.contractions,
    "sparse": operators.sparse,
    "quantised": operators.quantised,
    "streaming": operators.streaming,
    "attention": layers.attention,
    "norms": layers.norms,
    "low-bit": layers.low_bit,
    "low-bit-fast": layers.low_bit_fast,
    "blocks": layers.blocks,
    "gradients": layers.gradients,
    "functions": layers.functions,
    "ranges": ranges.ranges,
    "tvm": operators.tvm,
    "networks": networks.networks,
    "bert": networks.bert,
    "tflite": networks.tflite,
    "shares": networks.shares,
    "start": kernels.start,
    "report": kernels.report,
    "guards": kernels.guards,
    "bursts": bursts.bursts,
    "budget": budget.budget,
    "c-kernel": sources.c_kernel,
    "kernel-tuner": sources.kernel_tuner,
    "bandwidth": sources.bandwidth,
    "opencl": opencl.opencl,
    "capture": traces.capture,
    "load": traces.load,
    "rate": tuner.rate,
    "memory": tuner.memory,
    "window": tuner.window,
    "soak": tuner.soak,
    "timeline": timeline.timeline,
    "import": library.importing,
    "library": library.large_library,
    "writers": library.writers,
    "check": library.check,
    "search": search.search,
    "fleet": fleet.fleet,
    "other-gpu": transfer.other_gpu,
    "other-shapes": transfer.other_shapes,
}


def main():
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument(
        "groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(GROUPS)}; all by default"
    )
    parser.add_argument(
        "--quick", action="store_true", help="take a few tasks of each group, and tune each for 2 s"
    )
    parser.add_argument("--resume", action="store_true", help="keep the rows that the last run finished")
    parser.add_argument(
        "--tuning-time", type=float, metavar="SECONDS", help="for each large kernel (default: 60)"
    )
    parser.add_argument(
        "--publish", action="store_true", help="write the results into the docs' benchmark pages"
    )
    parser.add_argument(
        "--network-time", type=float, metavar="SECONDS", help="for each network (default: 600)"
    )
    parser.add_argument("--threads", type=int, metavar="N", help="only so many (default: one, and all)")
    options = parser.parse_args()
    for name in options.groups:
        if name not in GROUPS:
            parser.error(f"unknown group '{name}'; known: {', '.join(GROUPS)}")
    if options.publish and options.quick:
        parser.error("a quick run is too rough to publish")
    sys.stdout.reconfigure(line_buffering=True)
    run = Run(options.quick, options.resume, options.tuning_time, options.network_time)
    run.thread_counts = [options.threads] if options.threads else run.thread_counts
    for name in options.groups or GROUPS:
        print(f"\n## {name}")
        start = time.monotonic()
        run.group = name
        GROUPS[name](run)
        print(f"({time.monotonic() - start:.0f} s)")
    if options.publish:
        page.publish(run)


if __name__ == "__main__":
    main()
