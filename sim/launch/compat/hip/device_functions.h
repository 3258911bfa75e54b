// ROCm has this header, and some programs include it directly.
#pragma once

#include <hip/hip_runtime.h>
