# An export compiles these files in one folder with the runtime's, so they include each other by bare name. Only
# `ridgeline-network` compiles onednn/, since it alone links that library.
file(GLOB sources CONFIGURE_DEPENDS *.c *.h)
add_library(ridgeline_runtime_network STATIC ${sources})
target_link_libraries(ridgeline_runtime_network PUBLIC ridgeline_runtime m ${CMAKE_DL_LIBS})
target_include_directories(ridgeline_runtime_network PUBLIC ..)
