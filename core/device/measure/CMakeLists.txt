# What drives worker processes needs no scheduler and no generator, so a small device builds only this part.
set(light builder.cpp channel.cpp device_lock.cpp duel.cpp runner.cpp statistics.cpp steps.cpp survey.cpp
          toolchain.cpp worker.cpp)
add_library(ridgeline_measure_workers STATIC ${light})
target_link_libraries(ridgeline_measure_workers PUBLIC ridgeline_backend_gpu)
set_source_files_properties(toolchain.cpp PROPERTIES COMPILE_DEFINITIONS LLVM_VERSION="${RIDGELINE_LLVM_VERSION}")

if(NOT RIDGELINE_WORKER_ONLY)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp *.h)
  list(REMOVE_ITEM sources ${light})
  add_library(ridgeline_measure STATIC ${sources})
  target_link_libraries(ridgeline_measure PUBLIC ridgeline_measure_workers ridgeline_backend_cuda ridgeline_codegen_gpu
                                                 ridgeline_schedule)
endif()
add_subdirectory(service)
