// Gives a section its place in the array, and stops a `map` of one that is not contiguous.
//
//   map(a(:, j, k))      extents n, 1, 1     ->  extents n, m, l
//   map(a(1:2, :))       the first 2*m       ->  an error, unless a has 2 rows
//
// flang finds the first element from the extents, and takes one range from there.

#include "items.h"
#include "passes.h"

using namespace mlir;

namespace ferry {

constexpr StringLiteral Advice = "Map whole columns, or the whole array. `target update` can move "
                                 "any section of that.";

static void stopIf(Builder &B, Value HasGaps, Item It) {
  std::string Cause = "map(" + It.getNameAttr().str() + ") names a section that is not contiguous";
  if (matchPattern(HasGaps, m_One()))
    refuse(B.Line, Cause, Advice);
  if (matchPattern(HasGaps, m_Zero()))
    return;
  B.genIfThen(B.Line, HasGaps)
      .genThen([&] {
        std::string Message = Cause + ". " + Advice.str() + '\0';
        Type Text = B.getRefType(B.getI8Type());
        Value Said = fir::getBase(fir::factory::createStringLiteral(B, B.Line, Message));
        Value File = fir::factory::locationToFilename(B, B.Line);
        Value Line = fir::factory::locationToLineNo(B, B.Line, B.getI32Type());
        B.call("_FortranAReportFatalUserError", {}, {B.cast(Text, Said), B.cast(Text, File), Line});
      })
      .end();
}

// flang leaves the arithmetic on constant bounds undone.
static Value folded(Builder &B, Value Bound) {
  auto Difference = Bound.getDefiningOp<arith::SubIOp>();
  if (!Difference)
    return Bound;
  return B.fold<arith::SubIOp>(folded(B, Difference.getLhs()), folded(B, Difference.getRhs()));
}

static void check(Operation *Construct, Item It) {
  Builder B(It);
  B.Line = Construct->getLoc();
  Value Box = describe(B, It);
  if (!Box)
    return;
  auto Array = cast<fir::SequenceType>(fir::dyn_cast_ptrOrBoxEleTy(Box.getType()));
  auto Compare = [&](arith::CmpIPredicate How, Value Left, Value Right) {
    return B.fold<arith::CmpIOp>(How, Left, Right);
  };
  Value No = B.createBool(B.Line, false), One = B.index(1);
  Value IsCut = No, HasGaps = No, HasAny = B.createBool(B.Line, true);
  for (auto [Dimension, Fixed] : llvm::enumerate(Array.getShape())) {
    omp::MapBoundsOp Old = boundsOf(It, Dimension);
    Value First = folded(B, Old.getLowerBound()), Last = folded(B, Old.getUpperBound());
    Value Extent = Fixed >= 0 ? B.index(Fixed) : B.dimension(Box, Dimension).getExtent();
    if (Dimension + 1 < Array.getDimension())
      It.getBoundsMutable()[Dimension].set(makeBounds(B, First, Last, Extent));

    Value Count = B.fold<arith::AddIOp>(B.fold<arith::SubIOp>(Last, First), One);
    Value Repeats = Compare(arith::CmpIPredicate::sgt, Count, One);
    HasGaps = B.fold<arith::OrIOp>(HasGaps, B.fold<arith::AndIOp>(IsCut, Repeats));
    IsCut = B.fold<arith::OrIOp>(IsCut, Compare(arith::CmpIPredicate::slt, Count, Extent));
    HasAny = B.fold<arith::AndIOp>(HasAny, Compare(arith::CmpIPredicate::sge, Count, One));
  }
  if (!isa<omp::TargetUpdateOp>(Construct))
    stopIf(B, B.fold<arith::AndIOp>(HasGaps, HasAny), It);
}

void checkSections(ModuleOp Module) {
  for (Operation *Construct : constructs(Module))
    for (Item It : itemsOf(Construct))
      if (isSection(It) && It.getBounds().size() > 1)
        check(Construct, It);
}

} // namespace ferry
