// Lets constructs name a common block, and keeps apart the variables that lie in one.
//
//   common /c/ a(4), b(4)
//   !$omp target update to(/c/)    flang crashes                       ->  to(a, b)
//   !$omp target map(/c/)          the extents are outside the region  ->  copies of them inside
//   !$omp declare target(/c/)      its scalars are firstprivate        ->  the device's own
//   !$omp target map(a, b)         b(2) is c + 20, and so is a(6)      ->  addresses that do not fold
//
// The last also holds for `equivalence`.

#include "flang/Parser/tools.h"
#include "items.h"
#include "mlir/Transforms/RegionUtils.h"
#include "passes.h"
#include "syntax.h"

using namespace Fortran::parser;

namespace ferry {

static std::list<OmpObject> membersOf(const Name &Block, const SpecificationPart &Declarations) {
  std::list<OmpObject> Members;
  for (const auto &Declaration : std::get<std::list<DeclarationConstruct>>(Declarations.t))
    if (const auto *Common = Unwrap<CommonStmt>(Declaration))
      for (const CommonStmt::Block &Part : Common->v)
        if (const auto &[Label, Objects] = Part.t; Label && Label->source == Block.source)
          for (const CommonBlockObject &Object : Objects) {
            Designator Member(DataRef(Name{std::get<Name>(Object.t).source}));
            Member.source = Block.source;
            Members.emplace_back(std::move(Member));
          }
  return Members;
}

void listCommonMembers(llvm::ArrayRef<Directive> Directives) {
  for (const Directive &It : Directives) {
    if (It.Kind != llvm::omp::Directive::OMPD_target_update)
      continue;
    for (OmpClause &Clause : *It.Clauses) {
      std::list<OmpObject> *Items = itemsOf(Clause), Members;
      if (!Items)
        continue;
      Items->remove_if([&](const OmpObject &Item) {
        const auto *Block = std::get_if<Name>(&Item.u);
        size_t Before = Members.size();
        if (Block)
          Members.splice(Members.end(), membersOf(*Block, *It.Declarations));
        return Members.size() > Before;
      });
      Items->splice(Items->end(), Members);
    }
  }
}

void copyConstantsIntoRegions(mlir::ModuleOp Module) {
  for (mlir::omp::TargetOp Target : all<mlir::omp::TargetOp>(Module))
    mlir::visitUsedValuesDefinedAbove(Target->getRegions(), [](mlir::OpOperand *Use) {
      if (auto Constant = Use->get().getDefiningOp<mlir::arith::ConstantOp>())
        Use->set(Builder(Use->getOwner()).clone(*Constant)->getResult(0));
    });
}

static mlir::Value storageOf(Item It) {
  auto Variable = It.getVarPtr().getDefiningOp<hlfir::DeclareOp>();
  return Variable ? Variable.getStorage() : nullptr;
}

void mapDeclaredMembers(mlir::ModuleOp Module) {
  for (mlir::omp::TargetOp Target : all<mlir::omp::TargetOp>(Module))
    for (Item It : itemsOf(Target)) {
      auto Address = storageOf(It) ? storageOf(It).getDefiningOp<fir::AddrOfOp>() : nullptr;
      auto IsSame = [&](mlir::Value Copied) {
        return Copied.getDefiningOp() == It.getVarPtr().getDefiningOp();
      };
      if (Address && Module.lookupSymbol(Address.getSymbol())->hasAttr("omp.declare_target") &&
          llvm::none_of(Target.getPrivateVars(), IsSame))
        mapUnlessNamed(It);
    }
}

void hideSharedStorage(mlir::ModuleOp Module) {
  for (mlir::omp::TargetOp Target : all<mlir::omp::TargetOp>(Module))
    for (Item It : itemsOf(Target)) {
      if (!storageOf(It))
        continue;
      Builder B(It);
      mlir::Value Address = B.localWith(B.cast(B.getIntPtrType(), It.getVarPtr()));
      It.getVarPtrMutable().assign(B.cast(It.getVarPtr().getType(), B.load(Address)));
    }
}

} // namespace ferry
