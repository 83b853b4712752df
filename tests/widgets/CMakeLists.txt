ridgeline_test(widgets window_driver window_samples)
# Qt's headers are then read once.
set_target_properties(widgets_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
