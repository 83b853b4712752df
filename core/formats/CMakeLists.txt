find_package(ZLIB REQUIRED)
ridgeline_library(formats ridgeline_search)
target_link_libraries(ridgeline_formats PRIVATE ZLIB::ZLIB)
# A recorded space is tens of megabytes of text.
target_compile_options(ridgeline_formats PRIVATE -O2)
