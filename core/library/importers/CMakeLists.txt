ridgeline_library(formats ridgeline_search ridgeline_measure_workers Threads::Threads)
file(GLOB log_sources CONFIGURE_DEPENDS logs/*.cpp logs/*.h)
target_sources(ridgeline_formats PRIVATE ${log_sources})
# A recorded space is tens of megabytes of text.
target_compile_options(ridgeline_formats PRIVATE -O2 -fno-semantic-interposition)
