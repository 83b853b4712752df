find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED)
find_path(FLATBUFFERS_HEADERS flatbuffers/flatbuffers.h REQUIRED)
ridgeline_library(network_importers ridgeline_graph)
target_include_directories(ridgeline_network_importers SYSTEM PRIVATE ${FLATBUFFERS_HEADERS} ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(ridgeline_network_importers PRIVATE onnx_proto)
# It passes over every byte of the weights.
set_source_files_properties(operations/movement.cpp PROPERTIES COMPILE_OPTIONS -O2)

# Made when configuring, so that clang-tidy finds it before any build.
find_program(FLATC flatc REQUIRED)
execute_process(COMMAND ${FLATC} --cpp -o ${CMAKE_CURRENT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/tflite/tflite.fbs
                COMMAND_ERROR_IS_FATAL ANY)
configure_file(${CMAKE_CURRENT_BINARY_DIR}/tflite_generated.h generated/tflite_generated.h COPYONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS tflite/tflite.fbs ${FLATC})
