ridgeline_library(results ridgeline_network ridgeline_study)
# The `library` and `import` benchmarks earned this.
target_compile_options(ridgeline_results PRIVATE -O2)
