ridgeline_library(backend_cpu ridgeline_runtime ridgeline_task ridgeline_space ${CMAKE_DL_LIBS})
set_source_files_properties(peak.cpp PROPERTIES COMPILE_OPTIONS "-O2;-ffp-contract=fast")
add_subdirectory(vendor)
