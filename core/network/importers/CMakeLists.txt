find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED)
find_path(FLATBUFFERS_HEADERS flatbuffers/flatbuffers.h REQUIRED)
ridgeline_library(formats_models ridgeline_graph)
target_include_directories(ridgeline_formats_models SYSTEM PRIVATE ${FLATBUFFERS_HEADERS})
target_link_libraries(ridgeline_formats_models PRIVATE onnx_proto)
# It passes over every byte of the weights.
set_source_files_properties(movement.cpp PROPERTIES COMPILE_OPTIONS -O2)
