# What runs inside the workers. The two are separate targets, so that only the builder links LLVM and only the
# runner links the vendor libraries.
add_library(ridgeline_build_service STATIC serve.cpp build_service.cpp)
target_link_libraries(ridgeline_build_service PUBLIC ridgeline_measure ridgeline_codegen_cpu)

add_library(ridgeline_run_service STATIC serve.cpp run_service.cpp stopwatch.cpp thread_spread.cpp race.cpp)
target_link_libraries(ridgeline_run_service PUBLIC ridgeline_measure ridgeline_backend_vendor)
