find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

ridgeline_sources()
add_executable(ridgeline ${sources})
ridgeline_unity(ridgeline)
target_link_libraries(ridgeline PRIVATE ridgeline_explain ridgeline_export ridgeline_study ridgeline_capture ridgeline_trace_importers CLI11::CLI11 nlohmann_json::nlohmann_json)
target_link_libraries(ridgeline PRIVATE ridgeline_fleet ridgeline_fleet_server)
add_dependencies(ridgeline workers)
