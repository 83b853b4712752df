find_package(Qt6 REQUIRED COMPONENTS Test)

# Made-up studies, which the window's benchmark uses too.
add_library(window_samples OBJECT sample_study.cpp)
target_link_libraries(window_samples PUBLIC ridgeline_store)

# The `main` of the window's test programs, and what they drive widgets with.
add_library(window_driver OBJECT driver.cpp)
target_compile_options(window_driver PRIVATE -O0)
target_link_libraries(window_driver PUBLIC ridgeline_widgets Qt6::Test GTest::gmock)
