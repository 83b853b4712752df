ridgeline_library(trace ridgeline_base)
# A trace has tens of millions of events.
target_compile_options(ridgeline_trace PRIVATE -O2)
find_path(UTFCPP_HEADERS utf8cpp/utf8.h REQUIRED)
target_include_directories(ridgeline_trace SYSTEM PRIVATE ${UTFCPP_HEADERS})
