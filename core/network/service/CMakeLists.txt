# What runs inside `ridgeline-network`.
ridgeline_library(network_service ridgeline_serve ridgeline_backend_cpu ridgeline_graph ridgeline_runtime_network)
if(ONEDNN_LIBRARY AND ONEDNN_INCLUDE)
  target_sources(ridgeline_network_service PRIVATE ../../runtime/network/onednn/onednn.c)
  target_compile_definitions(ridgeline_network_service PRIVATE RIDGELINE_ONEDNN)
  target_include_directories(ridgeline_network_service SYSTEM PRIVATE ${ONEDNN_INCLUDE} ../../runtime/network)
  target_link_libraries(ridgeline_network_service PRIVATE ${ONEDNN_LIBRARY})
endif()
