ridgeline_library(runtime Threads::Threads)
