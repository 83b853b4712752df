if(NOT RIDGELINE_LLVM)
  return()
endif()

# Debian keeps each LLVM in a folder of its own. The first of these that exists is used, unless LLVM_DIR is set.
foreach(version 19 20 21 18 17 16 15)
  list(APPEND llvm_hints /usr/lib/llvm-${version}/lib/cmake/llvm)
endforeach()
find_package(LLVM REQUIRED CONFIG HINTS ${llvm_hints})
if(LLVM_VERSION_MAJOR LESS 15)
  message(FATAL_ERROR "Ridgeline needs LLVM 15 or later, but found ${LLVM_PACKAGE_VERSION}")
endif()

ridgeline_library(codegen_llvm ridgeline_lower)
target_include_directories(ridgeline_codegen_llvm SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(ridgeline_codegen_llvm PRIVATE LLVM)
set(RIDGELINE_LLVM_VERSION ${LLVM_PACKAGE_VERSION} PARENT_SCOPE)
