add_library(cuda_host STATIC block.cpp compile.cpp host_module.cpp)
target_link_libraries(cuda_host PUBLIC ridgeline_space ridgeline_base ${CMAKE_DL_LIBS})
# Clang does not check the alignment of a copied float4.
find_program(CUDA_HOST_COMPILER g++ REQUIRED)
target_compile_definitions(cuda_host PRIVATE CUDA_HOST_COMPILER="${CUDA_HOST_COMPILER}" CUDA_HOST_ROOT="${PROJECT_SOURCE_DIR}")
