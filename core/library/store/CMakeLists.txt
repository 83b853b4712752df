find_package(SQLite3 REQUIRED)
find_package(nlohmann_json REQUIRED)
ridgeline_library(store ridgeline_task ridgeline_space)
target_link_libraries(ridgeline_store PRIVATE SQLite::SQLite3 nlohmann_json::nlohmann_json)
# The `library` and `import` benchmarks earned this.
target_compile_options(ridgeline_store PRIVATE -O2 -fno-semantic-interposition)
