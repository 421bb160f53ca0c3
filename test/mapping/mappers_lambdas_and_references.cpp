// BUILD: %cxx -O1 -Wno-openmp-mapping %s -o %t
// RUN: %t

#include "../Inputs/expect.h"

struct Row {
  int length;
  int *values;
};
#pragma omp declare mapper(Row row) map(row, row.values[0 : row.length])

struct Table {
  int count;
  Row *rows;
};
#pragma omp declare mapper(Table table) map(table, table.rows[0 : table.count])

// More parts than the compiler's 16 bits for a member's parent can count.
static void nested_mappers_move_everything_and_leave_nothing() {
  const int count = 40000;
  Table table{count, new Row[count]};
  for (int i = 0; i < count; i++)
    table.rows[i] = {2, new int[2]{i, 0}};
  int *last = table.rows[count - 1].values;

#pragma omp target map(tofrom : table)
  for (int i = 0; i < table.count; i++)
    table.rows[i].values[1] = table.rows[i].values[0] + 1;

  EXPECT(table.rows[count - 1].values == last && !PRESENT(&table) && !PRESENT(table.rows));
  for (int i = 0; i < count; i++)
    EXPECT(table.rows[i].values[1] == i + 1 && !PRESENT(table.rows[i].values));
}

static void a_mapper_serves_update_and_delete() {
  int values[2] = {1, 2};
  Row row{2, values};
#pragma omp target enter data map(to : row)
#pragma omp target enter data map(to : row)
  values[0] = 10;
#pragma omp target update to(row)
#pragma omp target
  row.values[1] += row.values[0];
#pragma omp target update from(row)
  EXPECT(values[1] == 12 && row.values == values);
#pragma omp target exit data map(delete : row)
  EXPECT(!PRESENT(&row) && !PRESENT(values));
}

template <class Body> static void on_device(int count, Body body) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < count; i++)
    body(i);
}

static void a_lambda_reaches_what_it_captured() {
  int a[8] = {0}, *pointer = a, scale = 3;
#pragma omp target data map(tofrom : a) map(to : scale)
  {
    on_device(4, [&](int i) { a[i] = i * scale; });
    on_device(4, [=](int i) { pointer[4 + i] = i + scale; });
  }
  EXPECT(a[3] == 9 && a[7] == 6);
}

struct Scaler {
  int &factor;
  int *data;
  void run() {
#pragma omp target map(to : factor) map(tofrom : data[0 : 2])
    data[1] *= factor;
  }
};

static void references_and_members_of_this() {
  int factor = 4, data[2] = {1, 2}, total = 0, &alias = total;
  Scaler scaler{factor, data};
  scaler.run();
#pragma omp target map(tofrom : alias)
  alias = 5;
  EXPECT(data[1] == 8 && total == 5 && scaler.data == data && &scaler.factor == &factor);
  EXPECT(!PRESENT(&scaler) && !PRESENT(&factor));
}

int main() {
  nested_mappers_move_everything_and_leave_nothing();
  a_mapper_serves_update_and_delete();
  a_lambda_reaches_what_it_captured();
  references_and_members_of_this();
}
