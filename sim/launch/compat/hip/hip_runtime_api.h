// The host's API, binary compatible with libamdhip64 of ROCm 6 and 7. Any C++ compiler can include it.
// tests/cli/test_hip_headers.py compares every value, layout and function type with ROCm's.
#pragma once

#include <hip/hip_version.h>
#include <wavemma_hip/api/devices.h>
#include <wavemma_hip/api/errors.h>
#include <wavemma_hip/api/graphs.h>
#include <wavemma_hip/api/kernels.h>
#include <wavemma_hip/api/memory.h>
#include <wavemma_hip/api/streams.h>
#include <wavemma_hip/api/textures.h>
#include <wavemma_hip/api/transfers.h>
