# It needs no CUDA Toolkit: signatures.h declares what is called, and each library is found at run time.
ridgeline_library(backend_cuda ridgeline_backend_gpu)
