find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED)
ridgeline_test(gui window_driver window_samples onnx)
# It writes small models.
target_sources(gui_test PRIVATE ../core/network/importers/reading.cpp)
add_dependencies(gui_test ridgeline-gui ridgeline)
