ridgeline_test(trace ridgeline_trace_importers)
target_compile_definitions(trace_test PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}")
