# A fleet's worker records too, but reads no trace.
add_library(ridgeline_event_buffer_folder STATIC event_buffer_folder.cpp)
target_link_libraries(ridgeline_event_buffer_folder PUBLIC ridgeline_base)
if(RIDGELINE_WORKER_ONLY)
  return()
endif()

add_library(ridgeline_capture STATIC event_buffer_reader.cpp profile.cpp sampler.cpp survivors.cpp timebase.cpp windows.cpp)
ridgeline_unity(ridgeline_capture)
target_link_libraries(ridgeline_capture PUBLIC ridgeline_event_buffer_folder ridgeline_trace)
target_compile_options(ridgeline_capture PRIVATE -O2)

# What goes into the profiled program. That may have any C++ library or none, so this carries its own and exports
# nothing but its entry points.
file(GLOB sources CONFIGURE_DEPENDS injected/*.cpp injected/*.h)
add_library(ridgeline-capture MODULE ${sources})
target_include_directories(ridgeline-capture PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(ridgeline-capture SYSTEM PRIVATE ${UTFCPP_HEADERS})
target_compile_options(ridgeline-capture PRIVATE -O2 -fvisibility=hidden -ffunction-sections)
target_link_options(ridgeline-capture PRIVATE -static-libstdc++ -static-libgcc
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/injected/exports.map,--gc-sections,-z,nodelete)
target_link_libraries(ridgeline-capture PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(ridgeline-capture PROPERTIES PREFIX "" UNSANITISED ON
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
add_dependencies(ridgeline_capture ridgeline-capture)
ridgeline_install_program(ridgeline-capture core)
