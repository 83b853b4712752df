ridgeline_library(tensor ridgeline_base)
# Every study waits for the reference, and every trial for the check.
set_source_files_properties(reference.cpp checker.cpp PROPERTIES COMPILE_OPTIONS "-O3;-fopenmp-simd;-fno-math-errno")
