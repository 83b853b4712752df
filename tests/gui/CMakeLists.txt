ridgeline_test(gui window_driver window_samples)
set_target_properties(gui_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
add_dependencies(gui_test ridgeline-gui ridgeline)
