# These tests use the programs as a person or a script does, and call exported kernels from NumPy.
set(python python3)
foreach(candidate /usr/bin/python3 python3)
  execute_process(COMMAND ${candidate} -c "import numpy" RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(status EQUAL 0)
    set(python ${candidate})
    break()
  endif()
endforeach()

file(GLOB_RECURSE scripts CONFIGURE_DEPENDS *_test.py)
foreach(script ${scripts})
  get_filename_component(name ${script} NAME_WE)
  add_test(NAME cli.${name} COMMAND ${python} -B ${script})
  set_tests_properties(cli.${name} PROPERTIES TIMEOUT 900
    ENVIRONMENT "RIDGELINE=$<TARGET_FILE:ridgeline>;PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}")
endforeach()
add_dependencies(tests ridgeline)
add_dependencies(tests manual)
