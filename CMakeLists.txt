cmake_minimum_required(VERSION 3.22)
# LLVM's CMake package needs C as well as C++.
project(Ridgeline VERSION 0.1.0 LANGUAGES C CXX)

option(RIDGELINE_GUI "Build the window" ON)
option(RIDGELINE_LLVM "Build the CPU's code generator, which the tests need" ON)
option(RIDGELINE_WORKER_ONLY "Build only a fleet's worker and its runners, for a small device" OFF)
option(RIDGELINE_TESTS "Build the tests" ON)
option(RIDGELINE_WERROR "Treat compiler warnings as errors" ON)
set(RIDGELINE_SANITIZE "" CACHE STRING "Clang's sanitisers to build with, such as address,undefined")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_C_STANDARD 11)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# The speed that matters is in generated code, so the program itself favours a quick build.
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG")
set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG")

# Designated initialisers leave members at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(RIDGELINE_WERROR)
  add_compile_options(-Werror)
endif()

if(RIDGELINE_SANITIZE)
  # A target with the property UNSANITISED is loaded by programs that have no sanitiser's run time.
  set(sanitise $<$<NOT:$<BOOL:$<TARGET_PROPERTY:UNSANITISED>>>:-fsanitize=${RIDGELINE_SANITIZE}>)
  add_compile_options(${sanitise} -fno-sanitize-recover=all -gline-tables-only -D_GLIBCXX_ASSERTIONS)
  add_link_options(${sanitise})
endif()
if(RIDGELINE_SANITIZE STREQUAL thread)
  # A function's clone for this processor is chosen before TSan has started, by code that needs it.
  add_compile_definitions(RIDGELINE_NO_CLONES)
endif()

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_C_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_C_COMPILER_LAUNCHER})
endif()
include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=mold HAVE_MOLD)
if(HAVE_MOLD AND NOT CMAKE_CROSSCOMPILING)
  add_link_options(-fuse-ld=mold)
endif()

include(GNUInstallDirs)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)

# Sets `sources` to the files in the current folder and those under it, leaving out any folder that has a
# CMakeLists.txt of its own.
function(ridgeline_sources)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp *.c *.h)
  file(GLOB_RECURSE lists RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CMakeLists.txt)
  list(REMOVE_ITEM lists CMakeLists.txt)
  foreach(list ${lists})
    cmake_path(GET list PARENT_PATH folder)
    list(FILTER found EXCLUDE REGEX "^${folder}/")
  endforeach()
  set(sources ${found} PARENT_SCOPE)
endfunction()

# Compiles the C++ files of each of a target's folders together, as a unity build. Headers and their templates take
# longer to compile than the project's own code, and are then compiled once for the folder. File-private names must
# therefore differ between the files of a folder. A file with options of its own is compiled alone.
function(ridgeline_unity target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # GCC takes each included source for a header, in which a file-private type would be a mistake.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER "in_${folder}" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# Makes the library ridgeline_NAME from the current folder's sources. Further arguments are what it links.
function(ridgeline_library name)
  ridgeline_sources()
  add_library(ridgeline_${name} STATIC ${sources})
  ridgeline_unity(ridgeline_${name})
  target_include_directories(ridgeline_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(ridgeline_${name} PUBLIC ${ARGN})
endfunction()

# The programs find each other in the folder of the one that is running, so all are installed in one. Those that
# people start get a link in bin, which is relative so that the tree can be moved.
function(ridgeline_install_program target component)
  set(folder ${CMAKE_INSTALL_LIBEXECDIR}/ridgeline)
  install(TARGETS ${target} RUNTIME DESTINATION ${folder} COMPONENT ${component}
                            LIBRARY DESTINATION ${folder} COMPONENT ${component})
  if(target MATCHES "^ridgeline(-gui|-worker)?$")
    file(RELATIVE_PATH path ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBEXECDIR}/ridgeline/${target})
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/links)
    file(CREATE_LINK ${path} ${PROJECT_BINARY_DIR}/links/${target} SYMBOLIC)
    install(FILES ${PROJECT_BINARY_DIR}/links/${target} TYPE BIN COMPONENT ${component})
  endif()
endfunction()

set(worker_folders core app/worker base profiler/capture space runtime runtime/network compiler/tensor task
                   device/backend/.* device/measure/workers device/service device/fleet/link device/fleet/worker)
list(JOIN worker_folders | worker_folders)

# Adds each listed folder that this build needs.
function(ridgeline_folders)
  foreach(folder ${ARGN})
    if(NOT RIDGELINE_WORKER_ONLY OR folder MATCHES "^(${worker_folders})$")
      add_subdirectory(${folder})
    endif()
  endforeach()
endfunction()

ridgeline_folders(core app/worker)
if(RIDGELINE_WORKER_ONLY)
  return()
endif()
ridgeline_folders(app/cli)
if(RIDGELINE_GUI)
  ridgeline_folders(widgets app/gui)
endif()
ridgeline_folders(packaging)
if(RIDGELINE_TESTS)
  enable_testing()
  add_subdirectory(tests EXCLUDE_FROM_ALL)
endif()
