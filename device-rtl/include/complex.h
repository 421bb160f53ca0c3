// The functions of C's <complex.h> for a GPU, from those of its math library.

#pragma clang system_header

#include_next <complex.h>

#ifndef __FERRY_COMPLEX_H
#define __FERRY_COMPLEX_H

#include <math.h>

#pragma omp begin declare variant match(device = {kind(gpu)})

#define __REAL double
#define __NAME(name) name
#include "ferry_complex_functions.h"
#undef __REAL
#undef __NAME

#define __REAL float
#define __NAME(name) name##f
#include "ferry_complex_functions.h"
#undef __REAL
#undef __NAME

#pragma omp end declare variant

#endif
