add_executable(ridgeline-builder builder.cpp)
target_link_libraries(ridgeline-builder PRIVATE ridgeline_build_service)

add_executable(ridgeline-runner runner.cpp)
target_link_libraries(ridgeline-runner PRIVATE ridgeline_run_service)
