# A stand-in for NVIDIA's driver, NVRTC, NVML, cuBLAS and cuDNN, built on their real headers. Tests put its
# folder on the loader's path. It is never installed.
if(NOT CUDA_HEADERS OR NOT CUDNN_HEADERS)
  return()
endif()
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(stand_in SHARED ${sources})
target_include_directories(stand_in SYSTEM PRIVATE ${CUDA_HEADERS} ${CUDNN_HEADERS})
target_compile_options(stand_in PRIVATE -Wno-deprecated-declarations -U_FORTIFY_SOURCE)
if(RIDGELINE_SANITIZE)
  # Ridgeline calls these with ints and void pointers in place of NVIDIA's enums and handles.
  target_compile_options(stand_in PRIVATE -fno-sanitize=function)
endif()
target_link_libraries(stand_in PRIVATE cuda_host)
set(folder ${PROJECT_BINARY_DIR}/stand_in)
set_target_properties(stand_in PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder} NO_SONAME ON)
foreach(name libcuda.so.1 libnvrtc.so.13 libnvidia-ml.so.1 libcublas.so.13 libcudnn.so.9)
  add_custom_command(TARGET stand_in POST_BUILD
                     COMMAND ${CMAKE_COMMAND} -E create_symlink libstand_in.so ${folder}/${name})
endforeach()
add_dependencies(tests stand_in)
