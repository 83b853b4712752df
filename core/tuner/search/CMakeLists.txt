find_package(Eigen3 REQUIRED NO_MODULE)
ridgeline_library(search ridgeline_space)
target_link_libraries(ridgeline_search PRIVATE Eigen3::Eigen)
# Time spent choosing a config is time in which none is measured.
target_compile_options(ridgeline_search PRIVATE -O2)

# Loaded on first use rather than linked; boosting.cpp says why. Its CMake package is broken in Debian 12.
find_path(XGBOOST_INCLUDE_DIR xgboost/c_api.h REQUIRED)
find_library(XGBOOST_LIBRARY xgboost REQUIRED)
target_include_directories(ridgeline_search SYSTEM PRIVATE ${XGBOOST_INCLUDE_DIR})
target_link_libraries(ridgeline_search PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)
set_source_files_properties(models/boosting.cpp PROPERTIES COMPILE_DEFINITIONS RIDGELINE_XGBOOST="${XGBOOST_LIBRARY}")
