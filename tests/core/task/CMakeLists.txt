ridgeline_test(task ridgeline_task)
