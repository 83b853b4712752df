ridgeline_library(tensor ridgeline_base Threads::Threads)
# Every study waits for the reference, and every trial for the check.
set_source_files_properties(checker.cpp evaluate_formula.cpp evaluate_product.cpp inputs.cpp region.cpp rounding.cpp
                            PROPERTIES COMPILE_OPTIONS "-O3;-fopenmp-simd;-fno-math-errno;-ffp-contract=fast")
