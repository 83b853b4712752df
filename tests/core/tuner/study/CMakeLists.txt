ridgeline_test(study ridgeline_study)
