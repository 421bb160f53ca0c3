// Lets constructs name a common block.
//
//   common /c/ a(4), b(4)
//   !$omp target update to(/c/)    flang crashes                 ->  to(a, b)
//   !$omp declare target(/c/)      its scalars are firstprivate  ->  the device's own

#include "flang/Parser/tools.h"
#include "items.h"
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

static bool isInDeclaredBlock(Item It, mlir::ModuleOp Module) {
  auto Variable = It.getVarPtr().getDefiningOp<hlfir::DeclareOp>();
  mlir::Value Storage = Variable ? Variable.getStorage() : nullptr;
  auto Address = Storage ? Storage.getDefiningOp<fir::AddrOfOp>() : nullptr;
  return Address && Module.lookupSymbol(Address.getSymbol())->hasAttr("omp.declare_target");
}

void mapDeclaredMembers(mlir::ModuleOp Module) {
  for (mlir::omp::TargetOp Target : all<mlir::omp::TargetOp>(Module))
    for (Item It : itemsOf(Target)) {
      auto IsSame = [&](mlir::Value Copied) {
        return Copied.getDefiningOp() == It.getVarPtr().getDefiningOp();
      };
      if (isInDeclaredBlock(It, Module) && llvm::none_of(Target.getPrivateVars(), IsSame))
        mapUnlessNamed(It);
    }
}

} // namespace ferry
