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

# Makes the library ridgeline_NAME from the sources in the current folder. Further arguments are what it links.
function(ridgeline_library name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp *.c *.h)
  add_library(ridgeline_${name} STATIC ${sources})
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

set(worker_folders "core|app/worker|base|runtime|space|tensor|trial|task|capture|backend/.*|measure|fleet/link|fleet/worker")

# Adds each listed folder that has a CMakeLists.txt.
function(ridgeline_folders)
  foreach(folder ${ARGN})
    if(RIDGELINE_WORKER_ONLY AND NOT folder MATCHES "^(${worker_folders})$")
      continue()
    endif()
    if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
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
