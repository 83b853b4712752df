# What runs inside the workers. They are separate targets, so that only the builder links LLVM, only the CPU's
# runner links its vendor libraries, and the GPU's workers link neither.
add_library(ridgeline_serve STATIC serve.cpp disturbance.cpp)
target_link_libraries(ridgeline_serve PUBLIC ridgeline_measure_workers ridgeline_runtime)

if(RIDGELINE_LLVM)
  add_library(ridgeline_build_service STATIC build_service.cpp)
  target_link_libraries(ridgeline_build_service PUBLIC ridgeline_serve ridgeline_codegen_cpu)
endif()

add_library(ridgeline_compile_service STATIC compile_service.cpp build_cache.cpp host_compiler.cpp)
target_link_libraries(ridgeline_compile_service PUBLIC ridgeline_serve ridgeline_backend_cuda ridgeline_backend_opencl)

add_library(ridgeline_run_service STATIC run_service.cpp stopwatch.cpp energy.cpp thread_spread.cpp race.cpp vendor_timing.cpp
            program_workload.cpp kernel_workload.cpp expected.cpp fill.cpp wide_answer.cpp answers.cpp)
target_link_libraries(ridgeline_run_service PUBLIC ridgeline_serve)
set_source_files_properties(expected.cpp fill.cpp wide_answer.cpp PROPERTIES COMPILE_OPTIONS "-O3;-ffp-contract=off")

add_library(ridgeline_cpu_rig STATIC cpu_rig.cpp)
target_link_libraries(ridgeline_cpu_rig PUBLIC ridgeline_run_service ridgeline_backend_vendor)

add_library(ridgeline_gpu_rig STATIC gpu_rig.cpp gpu_peak.cpp mirror.cpp)
target_link_libraries(ridgeline_gpu_rig PUBLIC ridgeline_run_service ridgeline_backend_cuda ridgeline_backend_opencl)
