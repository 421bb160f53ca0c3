// Passes complex numbers to and from functions as clang does for NVIDIA's GPUs.
//
//   complex(8) function f(z); value :: z    f(complex) -> complex  ->  f(byval ptr) -> {double, double}
//
// flang gives up at any such function, even one that only the host's code calls.

#include "code.h"
#include "passes.h"

using namespace mlir;

namespace ferry {

static Type asPair(Type Given) {
  auto Number = dyn_cast<ComplexType>(Given);
  if (!Number)
    return Given;
  return TupleType::get(Given.getContext(), {Number.getElementType(), Number.getElementType()});
}

static Type asParameter(Type Given) {
  return isa<ComplexType>(Given) ? fir::ReferenceType::get(asPair(Given)) : Given;
}

static FunctionType converted(FunctionType Old) {
  return Old.clone(llvm::map_to_vector(Old.getInputs(), asParameter),
                   llvm::map_to_vector(Old.getResults(), asPair));
}

static Value reinterpret(Builder &B, Type To, Value Pair) {
  return B.load(B.cast(B.getRefType(To), B.localWith(Pair)));
}

static SmallVector<NamedAttribute> byValue(Type Given) {
  auto Number = dyn_cast<ComplexType>(Given);
  if (!Number)
    return {};
  mlir::Builder B(Given.getContext());
  uint64_t Bytes = llvm::PowerOf2Ceil(Number.getElementType().getIntOrFloatBitWidth() / 8);
  return {B.getNamedAttr("llvm.byval", TypeAttr::get(asPair(Given))),
          B.getNamedAttr("llvm.align", B.getI32IntegerAttr(static_cast<int32_t>(Bytes)))};
}

static void convert(func::FuncOp Function) {
  FunctionType Old = Function.getFunctionType();
  Function.setFunctionType(converted(Old));
  for (auto [Place, Given] : llvm::enumerate(Old.getInputs())) {
    for (NamedAttribute It : byValue(Given))
      Function.setArgAttr(Place, It.getName(), It.getValue());
    if (Function.empty() || !isa<ComplexType>(Given))
      continue;
    Builder B(&Function.front().front());
    BlockArgument Received = Function.getArgument(Place);
    Received.setType(asParameter(Given));
    Value Address = B.cast(B.getRefType(Given), Received);
    Received.replaceAllUsesExcept(B.load(Address), Address.getDefiningOp());
  }
  for (func::ReturnOp End : all<func::ReturnOp>(Function))
    for (OpOperand &Result : End->getOpOperands())
      if (Builder B(End); isa<ComplexType>(Result.get().getType()))
        Result.set(reinterpret(B, asPair(Result.get().getType()), Result.get()));
}

static void convert(fir::CallOp Call) {
  auto IsComplex = llvm::IsaPred<ComplexType>;
  if (llvm::none_of(Call.getOperandTypes(), IsComplex) &&
      llvm::none_of(Call.getResultTypes(), IsComplex))
    return;
  Builder B(Call);
  SmallVector<Attribute> Marks;
  for (OpOperand &Argument : Call->getOpOperands()) {
    Type Given = Argument.get().getType();
    if (!Call.getCallee() && Argument.getOperandNumber() == 0) {
      Argument.set(B.cast(converted(cast<FunctionType>(Given)), Argument.get()));
      continue;
    }
    Marks.push_back(B.getDictionaryAttr(byValue(Given)));
    if (IsComplex(Given))
      Argument.set(B.cast(asParameter(Given), B.localWith(Argument.get())));
  }
  Call.setArgAttrsAttr(B.getArrayAttr(Marks));
  B.setInsertionPointAfter(Call);
  for (Value Result : llvm::make_filter_range(Call.getResults(),
                                              [&](Value It) { return IsComplex(It.getType()); })) {
    SmallVector<OpOperand *> Uses(llvm::make_pointer_range(Result.getUses()));
    Type Wanted = Result.getType();
    Result.setType(asPair(Wanted));
    Value Number = reinterpret(B, Wanted, Result);
    for (OpOperand *Use : Uses)
      Use->set(Number);
  }
}

static void convert(fir::AddrOfOp Address) {
  auto Old = dyn_cast<FunctionType>(Address.getType());
  if (!Old || converted(Old) == Old)
    return;
  Builder B(Address);
  Address.replaceAllUsesWith(
      B.cast(Old, B.make<fir::AddrOfOp>(converted(Old), Address.getSymbol())));
  Address.erase();
}

void passComplexNumbers(ModuleOp Module) {
  if (!fir::getTargetTriple(Module).isNVPTX())
    return;
  for (auto Call : all<fir::CallOp>(Module))
    convert(Call);
  for (auto Address : all<fir::AddrOfOp>(Module))
    convert(Address);
  for (auto Function : Module.getOps<func::FuncOp>())
    convert(Function);
}

} // namespace ferry
