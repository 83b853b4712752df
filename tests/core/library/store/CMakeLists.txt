ridgeline_test(store ridgeline_store)
target_compile_definitions(store_test PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}")
