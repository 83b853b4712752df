add_library(fuzz_targets STATIC targets.cpp entry.cpp)
target_link_libraries(fuzz_targets PUBLIC ridgeline_task ridgeline_library_importers ridgeline_trace_importers
                                          ridgeline_network_importers ridgeline_fleet_link)

if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
  add_executable(fuzzer entry.cpp)
  target_link_libraries(fuzzer PRIVATE fuzz_targets -fsanitize=fuzzer)
endif()

add_executable(fuzz_test seeds_test.cpp)
target_compile_definitions(fuzz_test PRIVATE SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/seeds")
target_link_libraries(fuzz_test PRIVATE fuzz_targets GTest::gtest_main)
gtest_discover_tests(fuzz_test TEST_PREFIX fuzz. DISCOVERY_MODE PRE_TEST)
add_dependencies(tests fuzz_test)
