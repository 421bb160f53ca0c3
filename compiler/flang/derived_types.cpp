// Does for a derived type's components what flang leaves to its runtime.
//
//   type column; real, allocatable :: v(:); end type
//   y = x    _FortranAAssign(y, x)  ->  old = y; y = x, as bytes; own(y); release(old)
//
// That runtime follows a descriptor's pointer to a table of the type, which in mapped data leads to
// the host. So the type is taken from the source, and each step is a function made for it.

#include "code.h"
#include "passes.h"

using namespace mlir;

namespace ferry {
namespace {

enum class Step : uint8_t {
  Initialise,
  // After a copy of its bytes, gives it allocatable components of its own.
  Own,
  // Allocates those components that a model has.
  Imitate,
  Release,
};

constexpr StringLiteral StepNames[] = {"initialise", "own", "imitate", "release"};

// What a call of the runtime works on.
struct Subject {
  fir::RecordType Type;
  Value Descriptor, Model;
};

fir::RecordType recordIn(Type Given) {
  return dyn_cast<fir::RecordType>(fir::getFortranElementType(Given));
}

std::string plainName(fir::RecordType Record) {
  return "type(" + fir::NameUniquer::deconstruct(Record.getName()).second.name + ")";
}

bool needs(Builder &B, fir::RecordType Record, Step What) {
  if (What != Step::Initialise)
    return fir::isRecordWithAllocatableMember(Record);
  auto Facts = B.getModule().lookupSymbol<fir::TypeInfoOp>(Record.getName());
  return !Facts || !Facts.getNoInit();
}

// flang's tables of a type are named `.dt.TYPE`, and a component's default `.di.TYPE.COMPONENT`.
fir::GlobalOp defaultOf(Builder &B, fir::RecordType Record, StringRef Component) {
  std::string Name = fir::NameUniquer::getTypeDescriptorName(Record.getName());
  Name.replace(Name.find(".dt."), 4, ".di.");
  return B.getNamedGlobal(Name + "." + Component.str());
}

bool hasDefinedAssignment(Builder &B, fir::RecordType Record) {
  fir::GlobalOp Table = B.getNamedGlobal(fir::NameUniquer::getTypeDescriptorName(Record.getName()));
  return Table && llvm::any_of(all<fir::InsertValueOp>(Table), [&](fir::InsertValueOp Field) {
           return Field.getCoor()[0] == B.getStringAttr("nodefinedassignment") &&
                  matchPattern(Field.getVal(), m_Zero());
         });
}

func::FuncOp functionFor(Builder &, fir::RecordType, Step);

void forEach(Builder &B, Subject It, Step What) {
  if (!It.Type || !needs(B, It.Type, What))
    return;
  func::FuncOp Function = functionFor(B, It.Type, What);
  Type Opaque = B.getRefType(B.getNoneType()), Box = fir::BoxType::get(B.getNoneType());
  auto AsBox = [&](Value Given) { return B.cast(Box, B.loadIfRef(B.Line, Given)); };
  Value Whole = AsBox(It.Descriptor), Model = It.Model ? AsBox(It.Model) : Whole;
  Value Count = B.call("__ferry_count_elements", B.getIndexType(), Whole).getResult(0);
  auto Loop =
      B.make<fir::DoLoopOp>(B.index(0), B.make<arith::SubIOp>(Count, B.index(1)), B.index(1));
  OpBuilder::InsertionGuard Back(B);
  B.setInsertionPointToStart(Loop.getBody());
  auto Element = [&](Value Array) {
    return B.call("__ferry_element", Opaque, {Array, Loop.getInductionVar()}).getResult(0);
  };
  B.call(Function.getName(), {}, {Element(Whole), Element(Model)});
}

void changeStorage(Builder &B, StringRef Routine, Value Descriptor) {
  B.call(Routine, {}, B.cast(B.getRefType(fir::BoxType::get(B.getNoneType())), Descriptor));
}

void visitAllocatable(Builder &B, Value Field, Value Model, Step What) {
  Subject Inner{recordIn(Field.getType()), Field, {}};
  if (What == Step::Release) {
    forEach(B, Inner, What);
    return changeStorage(B, "__ferry_release_storage", Field);
  }
  if (What == Step::Imitate)
    B.make<fir::StoreOp>(B.load(Model), Field);
  changeStorage(B, "__ferry_own_storage", Field);
  forEach(B, Inner, Step::Own);
}

void visit(Builder &B, fir::RecordType Record, unsigned Place, ValueRange Objects, Step What) {
  auto [Name, Kind] = Record.getTypeList()[Place];
  auto FieldOf = [&, Kind = Kind](Value Object) -> Value {
    fir::IntOrValue Index = B.getI32IntegerAttr(static_cast<int32_t>(Place));
    return B.make<fir::CoordinateOp>(B.getRefType(Kind), Object, ArrayRef(Index));
  };
  Value Field = FieldOf(Objects[0]), Model = FieldOf(Objects[1]);
  if (What == Step::Initialise) {
    if (fir::GlobalOp Default = defaultOf(B, Record, Name)) {
      Value From = B.make<fir::AddrOfOp>(Default.resultType(), Default.getSymbol());
      B.make<fir::StoreOp>(B.load(B.cast(Field.getType(), From)), Field);
      return;
    }
    if (isa<fir::BaseBoxType>(Kind))
      B.make<fir::StoreOp>(fir::factory::createUnallocatedBox(B, B.Line, Kind, {}), Field);
    else if (isa<fir::BoxProcType>(Kind))
      B.make<fir::StoreOp>(fir::factory::createNullBoxProc(B, B.Line, Kind), Field);
  } else if (fir::isAllocatableType(Kind)) {
    if (isa<fir::ClassType>(Kind))
      refuse(B.Line,
             "a GPU cannot copy or free the polymorphic component " + Name + " of " +
                 plainName(Record),
             "Work on the other components one by one.");
    visitAllocatable(B, Field, Model, What);
  }
  if (isa<fir::BaseBoxType>(Kind) || !recordIn(Kind))
    return;
  Value Shape;
  if (auto Array = dyn_cast<fir::SequenceType>(Kind))
    Shape = B.genShape(
        B.Line, llvm::map_to_vector(Array.getShape(), [&](int64_t It) { return B.index(It); }));
  auto Describe = [&, Kind = Kind](Value It) -> Value {
    return B.make<fir::EmboxOp>(fir::BoxType::get(Kind), It, Shape);
  };
  forEach(B, {recordIn(Kind), Describe(Field), Describe(Model)}, What);
}

func::FuncOp functionFor(Builder &Caller, fir::RecordType Record, Step What) {
  std::string Name = ("__ferry_" + StepNames[static_cast<int>(What)] + Record.getName()).str();
  if (func::FuncOp Known = Caller.getNamedFunction(Name))
    return Known;
  Type Object = Caller.getRefType(Record);
  func::FuncOp Made =
      Caller.createFunction(Caller.Line, Name, Caller.getFunctionType({Object, Object}, {}));
  fir::factory::setInternalLinkage(Made);
  OpBuilder End = OpBuilder::atBlockEnd(Made.addEntryBlock());
  Builder B(func::ReturnOp::create(End, Caller.Line));
  for (unsigned Place = 0; Place < Record.getNumFields(); ++Place)
    visit(B, Record, Place, Made.getArguments(), What);
  return Made;
}

void refuseProcedures(Builder &B, fir::RecordType Record, bool IsAssigned) {
  auto Facts = B.getModule().lookupSymbol<fir::TypeInfoOp>(Record.getName());
  if (Facts && !Facts.getNoFinal())
    refuse(B.Line, "a GPU cannot run the final procedures of " + plainName(Record),
           "Declare the variable outside the region, and assign each component.");
  if (IsAssigned && hasDefinedAssignment(B, Record))
    refuse(B.Line, "a GPU cannot run the defined assignments within " + plainName(Record),
           "Assign each component.");
}

// Adds its second operand to an array constructor.
constexpr StringLiteral Push = "PushArrayConstructorValue";

// A call's operand has lost its rank and type.
Value original(Value Operand) {
  while (auto Conversion = Operand.getDefiningOp<fir::ConvertOp>())
    Operand = Conversion.getValue();
  return Operand;
}

void handle(fir::CallOp Call, StringRef Routine, Value Descriptor) {
  Builder B(Call);
  Subject It{recordIn(Descriptor.getType()), Descriptor, {}};
  auto After = [&](Step What) {
    B.setInsertionPointAfter(Call);
    if (Call.getNumResults() == 0)
      return forEach(B, It, What);
    Value Succeeded = B.make<arith::CmpIOp>(arith::CmpIPredicate::eq, Call.getResult(0),
                                            B.createIntegerConstant(B.Line, B.getI32Type(), 0));
    B.genIfThen(B.Line, Succeeded).genThen([&] { forEach(B, It, What); }).end();
  };
  auto Instead = [&](Step What) {
    forEach(B, It, What);
    Call.erase();
  };

  if (Routine == Push) {
    Value Copy = B.localWith(Descriptor);
    changeStorage(B, "__ferry_own_storage", Copy);
    forEach(B, {It.Type, Copy, {}}, Step::Own);
    Call.setOperand(1, B.cast(Call.getOperand(1).getType(), B.load(Copy)));
    B.setInsertionPointAfter(Call);
    return changeStorage(B, "__ferry_release_storage", Copy);
  }
  if (Routine.starts_with("Initialize")) {
    It.Model = Routine == "InitializeClone" ? Call.getOperand(1) : Value();
    return Instead(It.Model ? Step::Imitate : Step::Initialise);
  }
  if (Routine.ends_with("Allocate"))
    return After(Step::Initialise);
  if (Routine.ends_with("AllocateSource") || Routine == "AssignTemporary")
    return After(Step::Own);
  if (Routine != "DestroyWithoutFinalization")
    refuseProcedures(B, It.Type, Routine == "Assign");
  if (Routine.starts_with("Destroy"))
    return Instead(Step::Release);
  if (Routine != "Assign")
    return forEach(B, It, Step::Release);
  if (!needs(B, It.Type, Step::Own))
    return;
  // The right side may lie within the left, whose components must last until it has been copied.
  Value Old = B.localWith(B.load(Descriptor));
  changeStorage(B, "__ferry_own_storage", Old);
  After(Step::Own);
  forEach(B, {It.Type, Old, {}}, Step::Release);
  changeStorage(B, "__ferry_release_storage", Old);
}

constexpr StringLiteral Routines[] = {"AllocatableAllocate",
                                      "AllocatableAllocateSource",
                                      "AllocatableDeallocate",
                                      "Assign",
                                      "AssignTemporary",
                                      "Destroy",
                                      "DestroyWithoutFinalization",
                                      "Initialize",
                                      "InitializeClone",
                                      "MoveAlloc",
                                      "PointerAllocate",
                                      "PointerAllocateSource",
                                      "PointerDeallocate",
                                      Push};

// Only flang's runtime reads it, and for a recursive type it closes a circle that PTX cannot have.
void clearTableOfComponents(fir::GlobalOp Table) {
  if (!Table.getSymName().contains("E.c.") || Table.getRegion().empty())
    return;
  Operation *End = Table.getRegion().front().getTerminator();
  End->setOperand(0, Builder(End).make<fir::ZeroOp>(Table.getType()));
}

} // namespace

void handleDerivedTypes(ModuleOp Module) {
  llvm::for_each(Module.getOps<fir::GlobalOp>(), clearTableOfComponents);
  for (fir::CallOp Call : all<fir::CallOp>(Module)) {
    StringRef Routine = calleeName(Call);
    if (!Routine.consume_front("_FortranA") || !llvm::is_contained(Routines, Routine))
      continue;
    Value Operand = original(Call.getOperand(Routine == Push));
    Type Given = Operand.getType();
    bool IsPolymorphic = isa<fir::ClassType>(fir::unwrapRefType(Given));
    if (!(IsPolymorphic || recordIn(Given)) || !runsOnDevice(Call))
      continue;
    if (IsPolymorphic)
      refuse(Call.getLoc(), "a GPU cannot allocate, assign or free a polymorphic variable",
             "Declare it with `type`, or do this on the host.");
    handle(Call, Routine, Operand);
  }
}

} // namespace ferry
