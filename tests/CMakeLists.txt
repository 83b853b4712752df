find_package(GTest REQUIRED)
include(GoogleTest)

# Tests are left out of the default build; this target builds them all.
add_custom_target(tests)

# Makes the GoogleTest program NAME_test from the sources in the current folder. Further arguments are what it
# links. It sits beside the product's programs, so that it finds the workers as they do.
function(ridgeline_test name)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  add_executable(${name}_test ${sources})
  ridgeline_unity(${name}_test)
  target_compile_options(${name}_test PRIVATE -O0)
  target_link_libraries(${name}_test PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${name}_test TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 600)
  add_dependencies(tests ${name}_test)
endfunction()

# NVIDIA's headers, for the tests that hold Ridgeline's calls against them. Those skip where there are none.
find_path(CUDA_HEADERS cuda.h HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES include)
find_path(CUDNN_HEADERS cudnn.h HINTS ${CUDA_HEADERS})

file(GLOB_RECURSE lists CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(REMOVE_ITEM lists CMakeLists.txt)
if(NOT RIDGELINE_GUI)
  list(FILTER lists EXCLUDE REGEX "^(gui|widgets)/")
endif()
foreach(list ${lists})
  get_filename_component(folder ${list} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
