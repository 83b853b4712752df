# Only OpenCL's headers are needed here. Its loader is found at run time.
find_path(OPENCL_INCLUDE CL/cl.h REQUIRED NO_CMAKE_ENVIRONMENT_PATH)
ridgeline_library(backend_opencl ridgeline_backend_gpu)
target_include_directories(ridgeline_backend_opencl SYSTEM PRIVATE ${OPENCL_INCLUDE})
