ridgeline_test(export ridgeline_export)
target_compile_definitions(export_test PRIVATE OLD_LIBRARY="${CMAKE_CURRENT_SOURCE_DIR}/../library/store/version_1.sql")
