// Gives each list item its name and its construct's line, for the host runtime's messages.
//
//   !$omp target    ";file;unknown;2;19;;" for an array that no clause names  ->  ";file;a;8;9;;"

#include "items.h"
#include "passes.h"

using namespace mlir;

namespace ferry {

void nameItems(ModuleOp Module) {
  for (Operation *Construct : constructs(Module))
    for (Item It : itemsOf(Construct)) {
      StringRef Name = It.getName().value_or("");
      if (Name.empty())
        continue;
      // `do concurrent` has mangled names.
      std::string Plain = fir::NameUniquer::deconstruct(Name).second.name;
      It->setLoc(NameLoc::get(StringAttr::get(It.getContext(), Plain), Construct->getLoc()));
    }
}

} // namespace ferry
