ridgeline_library(task ridgeline_tensor ridgeline_space)
# libzip's CMake package needs its command-line tools too.
find_path(LIBZIP_HEADERS zip.h REQUIRED)
find_library(LIBZIP_LIBRARY zip REQUIRED)
target_include_directories(ridgeline_task SYSTEM PRIVATE ${LIBZIP_HEADERS})
target_link_libraries(ridgeline_task PRIVATE ${LIBZIP_LIBRARY})

# The parts of the bandwidth kernels, so that an installed program needs no data files.
set(entries "")
foreach(name c_types c_sum c_read c_map c_cache cuda_types opencl_types gpu_rows gpu_sum gpu_read gpu_map gpu_cache)
  file(READ sweep/parts/${name}.in text)
  string(APPEND entries "      {\"${name}\", R\"embedded(${text})embedded\"},\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS sweep/parts/${name}.in)
endforeach()
configure_file(sweep/parts/texts.cpp.in sweep_texts.cpp @ONLY)
target_sources(ridgeline_task PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/sweep_texts.cpp)
