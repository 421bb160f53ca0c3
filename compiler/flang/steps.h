#pragma once

#include "flang/Frontend/CompilerInstance.h"

namespace ferry {

// The one pass over the syntax tree, before flang has resolved its names.
void keepSteps(Fortran::frontend::CompilerInstance &);

} // namespace ferry
