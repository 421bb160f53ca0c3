// Runs a consumer of the syntax tree before clang makes code of that.

#pragma once

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/Basic/TargetInfo.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

template <class Consumer> struct Action : clang::PluginASTAction {
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &Compiler,
                                                        llvm::StringRef) override {
    return std::make_unique<Consumer>(Compiler);
  }

  bool ParseArgs(const clang::CompilerInstance &, const std::vector<std::string> &) override {
    return true;
  }

  ActionType getActionType() override { return AddBeforeMainAction; }
};

// Visits all of a file.
struct Visitor : clang::ASTConsumer, clang::DynamicRecursiveASTVisitor {
  explicit Visitor(clang::CompilerInstance &Compiler)
      : IsForGpu(Compiler.getTarget().getTriple().isGPU()) {}

  bool HandleTopLevelDecl(clang::DeclGroupRef Declarations) override {
    for (clang::Decl *Declaration : Declarations)
      TraverseDecl(Declaration);
    return true;
  }

  bool IsForGpu;
};
