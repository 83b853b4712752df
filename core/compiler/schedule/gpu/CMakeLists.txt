ridgeline_library(schedule_gpu ridgeline_schedule)
# A search calls the rule and the model thousands of times for each trial.
target_compile_options(ridgeline_schedule_gpu PRIVATE -O2)
