#include "tally.h"

int add_elsewhere(int more) { return add(more); }
