ridgeline_library(backend_gpu ridgeline_backend_cpu ${CMAKE_DL_LIBS})
