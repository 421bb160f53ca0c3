// The passes over flang's MLIR. `action.cpp` has their order.

#pragma once

#include "flang.h"

namespace Fortran::semantics {
class Scope;
class Symbol;
} // namespace Fortran::semantics

namespace ferry {

// On the names, before there is any MLIR.
bool isRegion(const Fortran::semantics::Scope &);
void shareUnlessNamed(Fortran::semantics::Symbol &);
void shareCharacters(Fortran::semantics::Scope &);
void shareModuleVariables(Fortran::semantics::Scope &);

// These need the names too.
void declareModuleVariables(const Fortran::semantics::Scope &Global, mlir::ModuleOp);
void linkUnifiedVariables(const Fortran::semantics::Scope &Global, mlir::ModuleOp);

void mapConcurrentReductions(mlir::ModuleOp);
void deferDataConstructs(mlir::ModuleOp);
void mapCharacters(mlir::ModuleOp);
void mendTargetPrivates(mlir::ModuleOp);
void keepScalarsAbsent(mlir::ModuleOp);
void shareScalars(mlir::ModuleOp);
void dropNeedlessMaps(mlir::ModuleOp);
void checkSections(mlir::ModuleOp);
void flattenDescriptors(mlir::ModuleOp);
void copyPrivatesOnHost(mlir::ModuleOp);
void passStrides(mlir::ModuleOp);
void hoistLoopReductions(mlir::ModuleOp);
void copyConstantsIntoRegions(mlir::ModuleOp);
void mapDeclaredMembers(mlir::ModuleOp);
void hidePartsOfGlobals(mlir::ModuleOp);
void passNoHostVariables(mlir::ModuleOp);
void nameItems(mlir::ModuleOp);
void readOriginalBounds(mlir::ModuleOp);
void joinSimdReductions(mlir::ModuleOp);
void findSequentialParts(mlir::ModuleOp);
void showSequentialParts(mlir::ModuleOp);
void widenNests(mlir::ModuleOp);
void keepCallsOfRecipes(mlir::ModuleOp);
void convertThreadCounts(mlir::ModuleOp);
void giveCallsLines(mlir::ModuleOp);
void warnOfUndeclaredVariables(mlir::ModuleOp);

void noteSchedules(mlir::ModuleOp);
void shareBins(mlir::ModuleOp);
void reduceOpenArrays(mlir::ModuleOp);
void putCopiesOnStack(mlir::ModuleOp);
void putTemporariesOnStack(mlir::ModuleOp);
void inlineIntrinsics(mlir::ModuleOp);
void giveResultsStorage(mlir::ModuleOp);
void handleDerivedTypes(mlir::ModuleOp);
void writeOutComplexMath(mlir::ModuleOp);
void refuseWideReals(mlir::ModuleOp);
void passComplexNumbers(mlir::ModuleOp);

} // namespace ferry
