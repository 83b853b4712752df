find_package(Eigen3 REQUIRED NO_MODULE)
ridgeline_library(search ridgeline_trial)
target_link_libraries(ridgeline_search PRIVATE Eigen3::Eigen)
# Time spent choosing a config is time in which none is measured.
target_compile_options(ridgeline_search PRIVATE -O2)
