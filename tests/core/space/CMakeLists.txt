ridgeline_test(space ridgeline_space)
