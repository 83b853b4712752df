ridgeline_library(base fmt::fmt Threads::Threads)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS RIDGELINE_VERSION="${PROJECT_VERSION}")
