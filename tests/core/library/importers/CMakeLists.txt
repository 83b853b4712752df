find_package(ZLIB REQUIRED)
ridgeline_test(library_importers ridgeline_library_importers ZLIB::ZLIB)
target_compile_definitions(library_importers_test PRIVATE SHARED_DATA="${PROJECT_SOURCE_DIR}/../shared/data")
