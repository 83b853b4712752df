find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED)
ridgeline_test(gui window_driver window_samples onnx)
# It writes small models.
target_sources(gui_test PRIVATE ../core/formats/models/reading.cpp)
set_source_files_properties(../core/formats/models/reading.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_target_properties(gui_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
add_dependencies(gui_test ridgeline-gui ridgeline)
