# An export compiles these files in one folder with the runtime's, so they include each other by bare name.
ridgeline_library(runtime_network ridgeline_runtime m ${CMAKE_DL_LIBS})
target_include_directories(ridgeline_runtime_network PUBLIC ..)
