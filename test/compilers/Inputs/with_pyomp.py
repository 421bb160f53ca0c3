"""Runs regions on device 0, which must be of the type that is named: `host` or `gpu`."""

import sys
from pathlib import Path

import numpy
from numba import openmp

context = openmp.openmp_context


@openmp.njit
def doubled_sum(values):
    total = 0.0
    with context("target data map(tofrom: values) device(0)"):
        with context("target teams distribute parallel for device(0)"):
            for i in range(len(values)):
                values[i] *= 2
        with context("target teams distribute parallel for reduction(+: total) device(0)"):
            for i in range(len(values)):
                total += values[i]
    return total


mapped = {line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines()}
print(*[name for name in mapped if "libomptarget" in name])
devices = openmp.find_device_ids(type=sys.argv[1])
print("devices:", len(devices))
assert devices[0] == 0
numbers = numpy.arange(1000.0)
print("sum:", int(doubled_sum(numbers)))
assert numbers[999] == 1998
