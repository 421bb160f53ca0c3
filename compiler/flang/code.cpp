#include "code.h"
#include "llvm/Support/Process.h"

using namespace mlir;

namespace ferry {

Builder::Builder(Operation *Before)
    : fir::FirOpBuilder(Before, fir::getKindMapping(Before)), Line(Before->getLoc()) {}

Value Builder::localWith(Value Contents) {
  Value Local = createTemporary(Line, Contents.getType());
  make<fir::StoreOp>(Contents, Local);
  return Local;
}

fir::BoxDimsOp Builder::dimension(Value Box, unsigned Number) {
  return make<fir::BoxDimsOp>(getIndexType(), getIndexType(), getIndexType(), Box, index(Number));
}

fir::CallOp Builder::call(StringRef Name, TypeRange Results, ValueRange Arguments) {
  func::FuncOp Callee = getNamedFunction(Name);
  if (!Callee)
    Callee = createFunction(Line, Name, getFunctionType(Arguments.getTypes(), Results));
  SmallVector<Value> Converted;
  for (auto [Parameter, Argument] : llvm::zip(Callee.getArgumentTypes(), Arguments))
    Converted.push_back(cast(Parameter, Argument));
  return make<fir::CallOp>(Callee, Converted);
}

bool runsOnDevice(Operation *Op) {
  auto Module = Op->getParentOfType<ModuleOp>();
  Operation *Outermost = Module.getBody()->findAncestorOpInBlock(*Op);
  if (Op->getParentOfType<omp::TargetOp>())
    return true;
  if (isa<func::FuncOp>(Outermost)) {
    auto Mark = Outermost->getAttrOfType<omp::DeclareTargetAttr>("omp.declare_target");
    return Mark && Mark.getDeviceType().getValue() != omp::DeclareTargetDeviceType::host;
  }
  // It says how a clause makes its copies, or combines them.
  auto Uses = SymbolTable::getSymbolUses(Outermost, Module);
  return isa<omp::PrivateClauseOp, omp::DeclareReductionOp>(Outermost) && Uses &&
         llvm::any_of(*Uses, [](SymbolTable::SymbolUse It) { return runsOnDevice(It.getUser()); });
}

bool isOneLoop(omp::ParallelOp Parallel) {
  auto Constructs = llvm::make_filter_range(Parallel.getOps(), [&](Operation &It) {
    return It.getDialect() == Parallel->getDialect() && !isa<omp::TerminatorOp>(It);
  });
  return llvm::hasSingleElement(Constructs) && isa<omp::LoopWrapperInterface>(*Constructs.begin());
}

StringRef calleeName(fir::CallOp Call) {
  SymbolRefAttr Name = Call.getCalleeAttr();
  return Name ? Name.getLeafReference().getValue() : "";
}

func::FuncOp calleeOf(fir::CallOp Call) {
  return Call->getParentOfType<ModuleOp>().lookupSymbol<func::FuncOp>(calleeName(Call));
}

bool hasDescriptors(Type Whole) {
  Type Element = fir::unwrapSequenceType(Whole);
  if (auto Record = dyn_cast<fir::RecordType>(Element))
    return llvm::any_of(llvm::make_second_range(Record.getTypeList()), hasDescriptors);
  return isa<fir::BaseBoxType>(Element);
}

omp::PrivateClauseOp privatiserOf(OpOperand &Use) {
  Operation *User = Use.getOwner();
  auto Clauses = dyn_cast<omp::BlockArgOpenMPOpInterface>(User);
  if (!Clauses || Clauses.numPrivateBlockArgs() == 0)
    return {};
  OperandRange Variables = Clauses.getPrivateVars();
  unsigned Place = Use.getOperandNumber() - Variables.getBeginOperandIndex();
  if (Place >= Variables.size())
    return {};
  auto Name = cast<SymbolRefAttr>(cast<ArrayAttr>(User->getAttr("private_syms"))[Place]);
  return User->getParentOfType<ModuleOp>().lookupSymbol<omp::PrivateClauseOp>(Name);
}

bool isOptional(Value Variable) {
  auto Declaration = Variable.getDefiningOp<fir::FortranVariableOpInterface>();
  return Declaration && Declaration.isOptional();
}

Value presence(Builder &B, Value Variable) {
  return B.cast(B.getI64Type(), B.make<fir::IsPresentOp>(B.getI1Type(), Variable));
}

Value absentUnless(Builder &B, Value Presence, Value Variable) {
  Value Absent = B.make<fir::AbsentOp>(Variable.getType());
  return B.make<arith::SelectOp>(B.cast(B.getI1Type(), Presence), Variable, Absent);
}

static void report(Location Where, StringRef Kind, const Twine &Cause, const Twine &Advice) {
  if (auto Place = Where->findInstanceOf<FileLineColLoc>())
    llvm::errs() << Place.getFilename().getValue() << ':' << Place.getLine() << ": ";
  llvm::errs() << Kind << ": " << Cause << "\n  " << Advice << '\n';
}

void warn(Location Where, const Twine &Cause, const Twine &Advice) {
  report(Where, "warning", Cause, Advice);
}

void refuse(Location Where, const Twine &Cause, const Twine &Advice) {
  report(Where, "error", Cause, Advice);
  llvm::sys::Process::Exit(1, /*NoCleanup=*/true);
}

} // namespace ferry
