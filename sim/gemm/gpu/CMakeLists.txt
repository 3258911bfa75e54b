# The optional modules: module/module.cu, built by nvcc and by hipcc where they are found. CMake's own CUDA and HIP
# languages are not used, because they cannot be probed quietly, and the tests build with `wavemma hipcc` too.
add_custom_target(wavemma_gpu_modules ALL)

# Builds FILE with the compiler and the flags that follow.
function(wavemma_add_gpu_module target file)
  set(source ${PROJECT_SOURCE_DIR}/sim/gemm/gpu/module/module.cu)
  add_custom_command(
    OUTPUT ${file}
    COMMAND ${ARGN} -std=c++20 -shared -I${PROJECT_BINARY_DIR}/include -MD -MF ${file}.d ${source} -o ${file}
    DEPENDS ${source}
    DEPFILE ${file}.d
    VERBATIM)
  add_custom_target(${target} DEPENDS ${file})
endfunction()

# A contracted multiply-add would change the bits of an epilogue.
set(WAVEMMA_HIP_FLAGS -x hip -O2 -ffp-contract=off -fPIC -fvisibility=hidden CACHE INTERNAL "")

function(wavemma_offer_gpu_module platform)
  set(file ${PROJECT_BINARY_DIR}/libwavemma_gemm_${platform}${CMAKE_SHARED_MODULE_SUFFIX})
  wavemma_add_gpu_module(wavemma_gemm_${platform} ${file} ${ARGN})
  add_dependencies(wavemma_gpu_modules wavemma_gemm_${platform})
  set_property(GLOBAL APPEND PROPERTY WAVEMMA_GPU_MODULES ${file})
endfunction()

if(NOT WAVEMMA_BUILD_GPU OR WAVEMMA_SANITIZER)
  return()
endif()

find_program(WAVEMMA_NVCC nvcc PATHS /usr/local/cuda/bin ${PROJECT_BINARY_DIR}/cuda/nvidia/cu13/bin)
if(WAVEMMA_NVCC)
  if(NOT WAVEMMA_CUDA_ARCHITECTURE)
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader --id=0 OUTPUT_VARIABLE found ERROR_QUIET)
    set(WAVEMMA_CUDA_ARCHITECTURE 90)
    if(found MATCHES "^([0-9]+)\\.([0-9])")
      set(WAVEMMA_CUDA_ARCHITECTURE ${CMAKE_MATCH_1}${CMAKE_MATCH_2})
    endif()
  endif()
  if(WAVEMMA_WARNINGS_AS_ERRORS)
    set(strict --Werror=all-warnings)
  endif()
  # The nvcc from PyPI does not look in its own lib/.
  cmake_path(GET WAVEMMA_NVCC PARENT_PATH programs)
  wavemma_offer_gpu_module(cuda ${WAVEMMA_NVCC} -L${programs}/../lib -arch=sm_${WAVEMMA_CUDA_ARCHITECTURE} -O1 --expt-relaxed-constexpr
                           -fmad=false -Xcompiler=-fPIC,-fvisibility=hidden ${strict})
else()
  message(STATUS "The GEMM on NVIDIA GPUs is left out: it needs nvcc")
endif()

find_program(WAVEMMA_HIPCC hipcc PATHS /opt/rocm/bin)
if(WAVEMMA_HIPCC AND (WAVEMMA_HIP_ARCHITECTURE OR EXISTS /dev/kfd))
  if(NOT WAVEMMA_HIP_ARCHITECTURE)
    set(WAVEMMA_HIP_ARCHITECTURE native)
  endif()
  wavemma_offer_gpu_module(hip ${WAVEMMA_HIPCC} --offload-arch=${WAVEMMA_HIP_ARCHITECTURE} ${WAVEMMA_HIP_FLAGS})
endif()
