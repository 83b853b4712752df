add_library(bench_vendors MODULE vendors.cpp)
target_link_libraries(bench_vendors PRIVATE ridgeline_backend_vendor)
set_target_properties(bench_vendors PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

add_executable(read_loop read_loop.cpp)
target_link_libraries(read_loop PRIVATE ridgeline_compile_service ridgeline_measure ridgeline_run_service ridgeline_store)

add_custom_target(benches DEPENDS read_loop bench_vendors)
if(CUDA_HEADERS)
  add_dependencies(benches nvtx_loop)
endif()
if(RIDGELINE_GUI)
  add_dependencies(benches window_bench)
endif()
