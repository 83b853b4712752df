ridgeline_library(trace ridgeline_base)
# A trace has tens of millions of events.
target_compile_options(ridgeline_trace PRIVATE -O2)
target_include_directories(ridgeline_trace SYSTEM PRIVATE ${UTFCPP_HEADERS})
