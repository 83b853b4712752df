# What runs inside the workers. They are separate targets, so that only the builder links LLVM, only the CPU's
# runner links its vendor libraries, and the GPU's workers link neither.
ridgeline_library(serve ridgeline_measure_workers ridgeline_runtime)
if(RIDGELINE_LLVM)
  add_subdirectory(builder)
endif()
foreach(folder compiler runner cpu gpu)
  add_subdirectory(${folder})
endforeach()
