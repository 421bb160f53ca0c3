// The size of the largest block that a kernel can allocate.
static long largest_block(void) {
  long fits = 0;
#pragma omp target map(fits)
  for (long step = 1L << 32; step > 0; step /= 2) {
    void *volatile block = malloc(fits + step);
    if (block)
      fits += step;
    free(block);
  }
  return fits;
}
