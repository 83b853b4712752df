# Cross-compiles for AArch64 Linux with Debian's g++-aarch64-linux-gnu. The libraries for that processor are in
# $RIDGELINE_SYSROOT, which `./dev aarch64` fills.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_CXX_FLAGS_INIT -Wno-psabi)

set(RIDGELINE_SYSROOT "$ENV{RIDGELINE_SYSROOT}" CACHE PATH "Holds usr/include and usr/lib for AArch64")
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES RIDGELINE_SYSROOT)
if(NOT RIDGELINE_SYSROOT)
  message(FATAL_ERROR "Set RIDGELINE_SYSROOT to a folder of libraries for AArch64, or run ./dev aarch64")
endif()
set(CMAKE_FIND_ROOT_PATH ${RIDGELINE_SYSROOT})
foreach(kind LIBRARY INCLUDE PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(ENV{PKG_CONFIG_LIBDIR} ${RIDGELINE_SYSROOT}/usr/lib/aarch64-linux-gnu/pkgconfig)
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${RIDGELINE_SYSROOT})
set(CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES ${RIDGELINE_SYSROOT}/usr/include/aarch64-linux-gnu)
# For running here, under an emulator. Unlike the newer kind of search path, this one also serves the libraries' needs.
set(CMAKE_SKIP_RPATH ON)
set(CMAKE_EXE_LINKER_FLAGS_INIT "\"-Wl,--disable-new-dtags,-rpath,${RIDGELINE_SYSROOT}/usr/lib/aarch64-linux-gnu\"")
