ridgeline_library(reports ridgeline_trace)
# A trace has tens of millions of events.
target_compile_options(ridgeline_reports PRIVATE -O2)
