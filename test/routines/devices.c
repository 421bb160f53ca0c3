// Each device knows its number, and has memory and globals of its own.
//
// BUILD: %cc -fopenmp-version=45 %s -o %t.45 && %cc -fopenmp-version=60 -Wno-deprecated %s -o %t
// RUN: %t.45 && %t
// RUN: rm -rf %t.temp && mkdir %t.temp && env TMPDIR=%t.temp %t && rmdir %t.temp

#include "../Inputs/expect.h"

#pragma omp declare target
int global = 7;
#pragma omp end declare target

static void identify(int device) {
  int number = -1, is_initial = -1, seen = 0;
#pragma omp target teams distribute parallel for device(device) map(from : number, is_initial, seen)
  for (int i = 0; i < 64; i++)
    if (i == 63)
      number = omp_get_device_num(), is_initial = omp_is_initial_device(), seen = global++;
  EXPECT(number == device && is_initial == (device == omp_get_initial_device()) && seen == 7);
  EXPECT(omp_get_device_from_uid(omp_get_uid_from_device(device)) == device);
}

int main(void) {
  int count = omp_get_num_devices(), x = 0;
  EXPECT(count > 0 && omp_get_initial_device() == count && omp_get_device_num() == count);
  for (int device = 0; device <= count; device++)
    identify(device);
  EXPECT(omp_get_device_from_uid("no such device") < -1);

  omp_set_default_device(count - 1);
#pragma omp target enter data map(to : x)
  for (int device = 0; device < count; device++)
    EXPECT(omp_target_is_present(&x, device) == (device == count - 1));
}
