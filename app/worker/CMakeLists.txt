# Whatever starts workers depends on this target.
add_custom_target(workers)

function(ridgeline_worker name source library)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${library})
  add_dependencies(workers ${name})
  install(TARGETS ${name})
endfunction()

if(RIDGELINE_LLVM)
  ridgeline_worker(ridgeline-builder builder.cpp ridgeline_build_service)
endif()
ridgeline_worker(ridgeline-compiler compiler.cpp ridgeline_compile_service)
ridgeline_worker(ridgeline-runner runner.cpp ridgeline_cpu_rig)
ridgeline_worker(ridgeline-gpu-runner gpu_runner.cpp ridgeline_gpu_rig)
ridgeline_worker(ridgeline-network network.cpp ridgeline_network_service)
