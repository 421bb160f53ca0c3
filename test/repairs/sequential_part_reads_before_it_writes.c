// All threads run a sequential part that LLVM has made SPMD, and must all see what it read.
//
// BUILD: %cc -O2 %s -o %t
// RUN: %t

#include "../Inputs/expect.h"

enum { ROWS = 8, COLUMNS = 200 };

int main(void) {
  static int pending[ROWS] = {1, 2, 0, 4, 5, 0, 7, 8}, cells[ROWS][COLUMNS];
#pragma omp target teams distribute
  for (int row = 0; row < ROWS; row++) {
    int amount = pending[row];
    pending[row] = 0;
#pragma omp parallel for firstprivate(amount)
    for (int column = 0; column < COLUMNS; column++)
      cells[row][column] = amount;
  }
  for (int cell = 0; cell < ROWS * COLUMNS; cell++) {
    int row = cell / COLUMNS;
    EXPECT(cells[row][cell % COLUMNS] == (row % 3 == 2 ? 0 : row + 1) && pending[row] == 0);
  }
}
