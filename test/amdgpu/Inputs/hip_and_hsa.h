#define __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>
#include <hsa/hsa_ext_amd.h>

// From ROCm 6 on, the plain names stand for the newer structure. The library keeps both.
#if HIP_VERSION_MAJOR >= 6
#undef hipDeviceProp_t
#undef hipGetDeviceProperties
#define hipDeviceProp_t hipDeviceProp_tR0000
#define hipGetDeviceProperties hipGetDevicePropertiesR0000
#include <hip/hip_deprecated.h>
#endif
