ridgeline_library(schedule ridgeline_rewrite ridgeline_ir)
# A search calls the rule and the model thousands of times for each trial.
# At that level GCC misreads the moves of a std::variant as uninitialised.
target_compile_options(ridgeline_schedule PRIVATE -O2 $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
