ridgeline_library(analysis ridgeline_study)
# The window runs these over every trial at each move of a brush.
target_compile_options(ridgeline_analysis PRIVATE -O2)
