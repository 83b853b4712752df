add_test(NAME dev.layers_test COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/layers_test.py)
set_tests_properties(dev.layers_test PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/packaging/dev)
