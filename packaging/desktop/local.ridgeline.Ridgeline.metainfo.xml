<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>local.ridgeline.Ridgeline</id>
  <name>Ridgeline</name>
  <summary>Make compute kernels fast, and see why they are</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <project_license>Apache-2.0 AND GPL-3.0-only</project_license>
  <description>
    <p>
      Ridgeline tunes tensor operators, whole networks and your own CUDA, OpenCL or C kernels on your hardware. Watch
      the speed climb, find the knobs that matter, and export the best config as a library.
    </p>
    <p>It also draws bandwidth heatmaps, and timelines from NVTX, CUPTI and PyTorch.</p>
  </description>
  <launchable type="desktop-id">ridgeline.desktop</launchable>
  <provides>
    <binary>ridgeline-gui</binary>
    <mediatype>application/x-ridgeline-trace</mediatype>
    <mediatype>application/x-ridgeline-library</mediatype>
    <mediatype>application/x-onnx</mediatype>
    <mediatype>application/x-tflite</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
