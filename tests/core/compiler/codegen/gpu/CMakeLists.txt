add_library(gpu_cases STATIC support/cases.cpp support/run.cpp ../random_task.cpp)
target_link_libraries(gpu_cases PUBLIC ridgeline_codegen_c ridgeline_backend_opencl ridgeline_backend_cuda cuda_host)
add_executable(run_opencl_case support/run_opencl_case.cpp)
target_link_libraries(run_opencl_case PRIVATE gpu_cases)

ridgeline_test(codegen_gpu gpu_cases)
add_dependencies(codegen_gpu_test run_opencl_case)
find_file(OCLGRIND_ICD liboclgrind-rt-icd.so PATH_SUFFIXES lib/oclgrind lib)
target_compile_definitions(codegen_gpu_test PRIVATE OCLGRIND_ICD="${OCLGRIND_ICD}")
