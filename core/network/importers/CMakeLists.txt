find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED)
find_path(FLATBUFFERS_HEADERS flatbuffers/flatbuffers.h REQUIRED)
ridgeline_library(network_importers ridgeline_graph)
target_include_directories(ridgeline_network_importers SYSTEM PRIVATE ${FLATBUFFERS_HEADERS})
target_link_libraries(ridgeline_network_importers PRIVATE onnx_proto)
# It passes over every byte of the weights.
set_source_files_properties(operations/movement.cpp PROPERTIES COMPILE_OPTIONS -O2)
