ridgeline_test(measure ridgeline_measure ridgeline_run_service)
add_dependencies(measure_test workers)
target_compile_definitions(measure_test PRIVATE RUNTIME_FOLDER="${PROJECT_SOURCE_DIR}/core/runtime")
