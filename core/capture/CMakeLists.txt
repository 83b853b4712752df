ridgeline_library(capture ridgeline_trace ${CMAKE_DL_LIBS})
target_compile_options(ridgeline_capture PRIVATE -O2)

# What goes into the profiled program. That may have any C++ library or none, so this carries its own and exports
# nothing but its entry points.
file(GLOB sources CONFIGURE_DEPENDS injected/*.cpp injected/*.h)
add_library(ridgeline-capture MODULE ${sources})
target_include_directories(ridgeline-capture PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(ridgeline-capture PRIVATE -O2 -fvisibility=hidden -ffunction-sections)
target_link_options(ridgeline-capture PRIVATE -static-libstdc++ -static-libgcc
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/injected/exports.map,--gc-sections,-z,nodelete)
target_link_libraries(ridgeline-capture PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(ridgeline-capture PROPERTIES PREFIX "" UNSANITISED ON
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
add_dependencies(ridgeline_capture ridgeline-capture)
ridgeline_install_program(ridgeline-capture core)
