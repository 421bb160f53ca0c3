// Whether the threads of a region can pass a value to each other through a variable.

#pragma once

#include "clang/AST/StmtOpenMP.h"

struct Exchange {
  // Every write is atomic, or is under `critical`, `ordered` or a lock.
  bool ByExclusion = false;
  // Some threads write it, and others may read that after a barrier.
  bool AcrossBarrier = false;
  bool HasAtomic = false;
  // The first write.
  clang::SourceLocation Place;

  explicit operator bool() const { return ByExclusion || AcrossBarrier; }
};

Exchange findExchange(const clang::Stmt *Body, const clang::VarDecl *Variable);

// Whether a clause that the user wrote gives each thread a copy.
bool isPrivateIn(const clang::OMPExecutableDirective &Directive, const clang::VarDecl *Variable);

bool isUseOf(const clang::Stmt *Code, const clang::VarDecl *Variable);
