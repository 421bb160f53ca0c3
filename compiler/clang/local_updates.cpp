// Lets `target update` name a `declare target` variable that is `static` or hidden.
//
//   static int count;
//   #pragma omp declare target(count)
//   #pragma omp target update to(count)    "not externally visible"  ->  accepted
//
// device/repair/local_variables.rs gives it the entry for whose lack clang refuses it. That check alone
// looks only at the first declaration, so until the file has been read a later one carries the mark.

#include "action.h"
#include "clang/AST/ASTMutationListener.h"
#include "clang/AST/Attr.h"
#include "clang/Lex/Preprocessor.h"

using namespace clang;

namespace {

using Mark = OMPDeclareTargetDeclAttr;

void copyMarks(const VarDecl &From, VarDecl &To) {
  for (Mark *It : From.specific_attrs<Mark>())
    To.addAttr(It);
}

struct Mover : ASTConsumer, ASTMutationListener {
  explicit Mover(CompilerInstance &Compiler) {
    if (Compiler.getLangOpts().OpenMP)
      Compiler.getPreprocessor().setTokenWatcher([this](const Token &Next) { read(Next); });
  }

  ASTMutationListener *GetASTMutationListener() override { return this; }

  void DeclarationMarkedOpenMPDeclareTarget(const Decl *Marked, const Attr *) override {
    if (const auto *Variable = dyn_cast<VarDecl>(Marked))
      ByName[Variable->getIdentifier()].push_back(const_cast<VarDecl *>(Variable));
  }

  void HandleTranslationUnit(ASTContext &) override {
    for (VarDecl *Carrier : Carriers)
      copyMarks(*Carrier, *Carrier->getCanonicalDecl());
  }

  void read(const Token &Next) {
    if (Next.isOneOf(tok::annot_pragma_openmp, tok::annot_pragma_openmp_end))
      WordsMatched = Next.is(tok::annot_pragma_openmp) ? std::optional<size_t>(0) : std::nullopt;
    if (!WordsMatched || !Next.is(tok::identifier))
      return;
    constexpr llvm::StringLiteral Directive[] = {"target", "update"};
    if (*WordsMatched == std::size(Directive))
      for (VarDecl *Variable : ByName.lookup(Next.getIdentifierInfo()))
        moveMarks(*Variable->getCanonicalDecl());
    else if (Next.getIdentifierInfo()->getName() != Directive[(*WordsMatched)++])
      WordsMatched.reset();
  }

  void moveMarks(VarDecl &First) {
    if (!First.hasAttr<Mark>() || First.isStaticLocal() ||
        (First.isExternallyVisible() && First.getVisibility() != HiddenVisibility))
      return;
    VarDecl *Last = First.getMostRecentDecl();
    auto *Carrier = VarDecl::Create(First.getASTContext(), First.getDeclContext(),
                                    First.getBeginLoc(), First.getLocation(), First.getIdentifier(),
                                    Last->getType(), Last->getTypeSourceInfo(), SC_Extern);
    Carrier->setImplicit();
    Carrier->setAccess(First.getAccess());
    Carrier->setPreviousDecl(Last);
    copyMarks(First, *Carrier);
    First.dropAttr<Mark>();
    Carriers.push_back(Carrier);
  }

  llvm::DenseMap<const IdentifierInfo *, llvm::SmallVector<VarDecl *, 1>> ByName;
  // Of the directive that is being read, unless it is another.
  std::optional<size_t> WordsMatched;
  std::vector<VarDecl *> Carriers;
};

const FrontendPluginRegistry::Add<Action<Mover>> Registration("ferry-local-updates", "");

} // namespace
