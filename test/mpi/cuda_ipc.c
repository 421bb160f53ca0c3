// Two processes share mapped buffers in the way of a GPU-aware MPI.
//
// A handle stands for a whole allocation of the driver's, of which a buffer from Ferry's pool is a
// part. So, as MPI does, the owner asks for the allocation's start, and sends the offset too.
//
// REQUIRES: cuda
// BUILD: %cc %s -o %t
// RUN: %t
// RUN: env LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD=0 %t

#include "../Inputs/cuda_driver.h"
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
  char opaque[64];
} Handle;

struct Message {
  Handle handle;
  size_t offset;
  int count;
};

static void borrow(int peer) {
  struct Message message;
  while (read(peer, &message, sizeof message) == sizeof message) {
    enum { LAZY_PEER_ACCESS = 1 };
    char *allocation;
    CUDA(cuIpcOpenMemHandle_v2, (char **, Handle, unsigned), &allocation, message.handle,
         LAZY_PEER_ACCESS);
    int *cells = (int *)(allocation + message.offset), count = message.count, wrong = 0;
#pragma omp target teams distribute parallel for is_device_ptr(cells) reduction(+ : wrong)
    for (int i = 0; i < count; i++) {
      wrong += cells[i] != i + count;
      cells[i] = -i;
    }
    CUDA(cuIpcCloseMemHandle, (char *), allocation);
    EXPECT(write(peer, &wrong, sizeof wrong) == sizeof wrong);
  }
}

// Gives the buffer's offset in its allocation.
static size_t lend(int peer, int count) {
  int *cells = malloc(count * sizeof(int)), wrong = -1;
  struct Message message = {.count = count};
  for (int i = 0; i < count; i++)
    cells[i] = i + count;
#pragma omp target enter data map(to : cells[0 : count])
#pragma omp target data use_device_ptr(cells)
  {
    char *allocation;
    size_t bytes;
    CUDA(cuMemGetAddressRange_v2, (char **, size_t *, void *), &allocation, &bytes, cells);
    CUDA(cuIpcGetMemHandle, (Handle *, void *), &message.handle, allocation);
    message.offset = (char *)cells - allocation;
    EXPECT(message.offset + count * sizeof(int) <= bytes);
    EXPECT(write(peer, &message, sizeof message) == sizeof message);
    EXPECT(read(peer, &wrong, sizeof wrong) == sizeof wrong && wrong == 0);
  }
#pragma omp target exit data map(from : cells[0 : count])
  for (int i = 0; i < count; i++)
    EXPECT(cells[i] == -i);
  free(cells);
  return message.offset;
}

int main(void) {
  int ends[2], status;
  EXPECT(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0);
  pid_t borrower = fork();
  close(ends[borrower ? 1 : 0]);
  use_primary_context();
  if (borrower == 0) {
    borrow(ends[1]);
    return 0;
  }

  // This takes the first slot of its size, so that the next lies inside an allocation.
  int neighbour[100] = {7};
#pragma omp target enter data map(to : neighbour)
  size_t offset = lend(ends[0], 100);
  EXPECT(offset > 0 || getenv("LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD"));
  // The second of each size is memory that the pool has kept, and that was lent before.
  for (int count = 1 << 14; count <= 1 << 22; count *= 16)
    lend(ends[0], count), lend(ends[0], count);
  neighbour[0] = 0;
#pragma omp target exit data map(from : neighbour)
  EXPECT(neighbour[0] == 7);

  close(ends[0]);
  EXPECT(waitpid(borrower, &status, 0) == borrower && status == 0);
}
