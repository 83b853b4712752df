find_package(ZLIB REQUIRED)
ridgeline_test(formats ridgeline_library_importers ZLIB::ZLIB)
target_compile_definitions(formats_test PRIVATE SHARED_DATA="${PROJECT_SOURCE_DIR}/../shared/data")
