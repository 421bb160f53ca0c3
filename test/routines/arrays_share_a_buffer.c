// Each host array that is associated with one device buffer gets its part of an update.
//
// BUILD: %cc %s -o %t
// RUN: %t

#include "../Inputs/expect.h"

int main(void) {
  int device = omp_get_default_device(), whole[8] = {0}, tail[4] = {0};
  int *buffer = omp_target_alloc(sizeof whole, device);
  EXPECT(omp_target_associate_ptr(whole, buffer, sizeof whole, 0, device) == 0);
  EXPECT(omp_target_associate_ptr(tail, buffer, sizeof tail, 4 * sizeof(int), device) == 0);
#pragma omp target is_device_ptr(buffer)
  for (int i = 0; i < 8; i++)
    buffer[i] = i;
#pragma omp target update from(whole, tail)
  EXPECT(whole[7] == 7 && tail[0] == 4 && tail[3] == 7);
}
