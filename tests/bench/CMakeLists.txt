add_library(bench_vendors MODULE vendors.cpp)
target_link_libraries(bench_vendors PRIVATE ridgeline_backend_vendor)
set_target_properties(bench_vendors PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

add_custom_target(benches DEPENDS bench_vendors)
if(RIDGELINE_GUI)
  add_dependencies(benches window_bench)
endif()
