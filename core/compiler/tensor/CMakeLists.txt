ridgeline_library(tensor ridgeline_base Threads::Threads)
# Every study waits for the reference, and every trial for the check.
set_source_files_properties(reference/checker.cpp reference/evaluate_formula.cpp reference/evaluate_product.cpp
                            reference/inputs.cpp reference/region.cpp reference/rounding.cpp
                            PROPERTIES COMPILE_OPTIONS "-O3;-fopenmp-simd;-fno-math-errno;-ffp-contract=fast")
