// What the process holds, for the tests that it does not grow.

#include <dirent.h>
#include <malloc.h>
#include <stdio.h>
#include <unistd.h>

struct Footprint {
  long heap, resident, regions, files;
};

static inline struct Footprint footprint(void) {
  struct mallinfo2 heap = mallinfo2();
  struct Footprint now = {.heap = heap.uordblks + heap.hblkhd};
  FILE *pages = fopen("/proc/self/statm", "r"), *regions = fopen("/proc/self/maps", "r");
  if (fscanf(pages, "%*d %ld", &now.resident) == 1)
    now.resident *= getpagesize();
  for (int letter; (letter = getc(regions)) != EOF;)
    now.regions += letter == '\n';
  fclose(pages);
  fclose(regions);
  DIR *files = opendir("/proc/self/fd");
  while (readdir(files))
    now.files++;
  closedir(files);
  return now;
}

// Prints the difference, and gives it.
static inline struct Footprint growth_since(struct Footprint then) {
  struct Footprint now = footprint();
  struct Footprint growth = {now.heap - then.heap, now.resident - then.resident,
                             now.regions - then.regions, now.files - then.files};
  printf("growth: %ld bytes of heap, %ld resident, %ld regions, %ld files\n", growth.heap,
         growth.resident, growth.regions, growth.files);
  return growth;
}
