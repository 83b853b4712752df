# CPack's settings: a Debian package for each component, and one tarball of both.
set(RIDGELINE_MAINTAINER "Ridgeline <maintainer@ridgeline.invalid>" CACHE STRING "Whom the packages name")

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME ridgeline)
set(CPACK_PACKAGE_FILE_NAME ridgeline-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT ${RIDGELINE_MAINTAINER})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "autotuner and profiler for compute kernels")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/policy.cmake)
set(CPACK_COMPONENTS_ALL core)
if(TARGET ridgeline-gui)
  list(APPEND CPACK_COMPONENTS_ALL window)
endif()

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
# This finds what is linked. The lists below add what is started, or loaded at run time.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

set(CPACK_DEBIAN_CORE_PACKAGE_NAME ridgeline)
set(CPACK_DEBIAN_CORE_PACKAGE_DEPENDS "binutils, gcc | c-compiler, libc6-dev | libc-dev, libxgboost0")
set(CPACK_DEBIAN_CORE_PACKAGE_RECOMMENDS "g++, ocl-icd-libopencl1")
set(CPACK_DEBIAN_CORE_PACKAGE_SUGGESTS "ridgeline-gui, nats-server, libdnnl-dev, gcc-aarch64-linux-gnu")
set(CPACK_DEBIAN_CORE_DESCRIPTION
    "Ridgeline tunes tensor operators, whole networks and CUDA, OpenCL or C kernels
on your own hardware, and exports the best as a library. It also sweeps memory
bandwidth, and profiles programs through NVTX and CUPTI.

This package has the command line and the workers. It needs no Qt.")

set(CPACK_DEBIAN_WINDOW_PACKAGE_NAME ridgeline-gui)
set(CPACK_DEBIAN_WINDOW_PACKAGE_DEPENDS "ridgeline (= ${PROJECT_VERSION}), qt6-qpa-plugins")
# Newer releases of Qt keep the reader of SVG icons in a package of its own.
if(EXISTS /usr/share/doc/qt6-svg-plugins)
  string(APPEND CPACK_DEBIAN_WINDOW_PACKAGE_DEPENDS ", qt6-svg-plugins")
endif()
set(CPACK_DEBIAN_WINDOW_PACKAGE_RECOMMENDS "fonts-inter, qt6-wayland")
set(CPACK_DEBIAN_WINDOW_DESCRIPTION
    "Ridgeline's window starts and follows studies, shows which knobs matter, and
draws timelines and bandwidth heatmaps.")

include(CPack)
