ridgeline_library(formats ridgeline_search)
# A recorded space is tens of megabytes of text.
target_compile_options(ridgeline_formats PRIVATE -O2)
