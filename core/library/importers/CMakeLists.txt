ridgeline_library(library_importers ridgeline_measure_workers Threads::Threads)
# A recorded space is tens of megabytes of text.
target_compile_options(ridgeline_library_importers PRIVATE -O2 -fno-semantic-interposition)
