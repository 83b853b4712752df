# What drives worker processes needs no scheduler and no generator, so a small device builds only this part.
ridgeline_library(measure_workers ridgeline_backend_gpu)
set_source_files_properties(toolchain.cpp PROPERTIES COMPILE_DEFINITIONS LLVM_VERSION="${RIDGELINE_LLVM_VERSION}")
