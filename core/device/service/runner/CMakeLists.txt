ridgeline_library(run_service ridgeline_serve)
set_source_files_properties(check/expected.cpp check/fill.cpp check/wide_answer.cpp
                            PROPERTIES COMPILE_OPTIONS "-O3;-ffp-contract=off")
