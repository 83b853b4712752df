add_library(cuda_host STATIC block.cpp compile.cpp host_module.cpp)
target_link_libraries(cuda_host PUBLIC ridgeline_trial ridgeline_base ${CMAKE_DL_LIBS})
target_compile_definitions(cuda_host PRIVATE CUDA_HOST_COMPILER="${CMAKE_CXX_COMPILER}" CUDA_HOST_ROOT="${PROJECT_SOURCE_DIR}")
if(RIDGELINE_SANITIZE)
  # It switches stacks, and abandons them, without telling a sanitiser.
  set_source_files_properties(block.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
endif()
