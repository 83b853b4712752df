find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp *.h)
add_executable(ridgeline ${sources})
target_link_libraries(ridgeline PRIVATE ridgeline_explain ridgeline_export ridgeline_study ridgeline_capture ridgeline_trace_formats CLI11::CLI11 nlohmann_json::nlohmann_json)
target_link_libraries(ridgeline PRIVATE ridgeline_fleet ridgeline_fleet_server)
add_dependencies(ridgeline workers)
