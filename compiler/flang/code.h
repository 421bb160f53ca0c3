// What every pass needs to write code, or to refuse it.

#pragma once

#include "flang.h"

namespace ferry {

// Writes before an operation, at its line.
struct Builder : fir::FirOpBuilder {
  explicit Builder(mlir::Operation *Before);

  template <class Op, class... Arguments> Op make(Arguments &&...Given) {
    return Op::create(*this, Line, std::forward<Arguments>(Given)...);
  }

  template <class Op, class... Arguments> mlir::Value fold(Arguments &&...Given) {
    return createOrFold<Op>(Line, std::forward<Arguments>(Given)...);
  }

  mlir::Value index(int64_t Number) { return createIntegerConstant(Line, getIndexType(), Number); }
  mlir::Value cast(mlir::Type To, mlir::Value From) { return createConvert(Line, To, From); }
  mlir::Value load(mlir::Value Address) { return make<fir::LoadOp>(Address); }
  mlir::Value localWith(mlir::Value Contents);
  fir::BoxDimsOp dimension(mlir::Value Box, unsigned Number);
  fir::CallOp call(llvm::StringRef Name, mlir::TypeRange Results, mlir::ValueRange Arguments);

  mlir::Location Line;
};

// So that a pass can change them as it goes. Inner ones come first.
template <class Op> llvm::SmallVector<Op> all(mlir::Operation *Within) {
  llvm::SmallVector<Op> Found;
  Within->walk([&](Op It) { Found.push_back(It); });
  return Found;
}

// A GPU's module also has the host's code around each region, which is dropped at the end.
bool runsOnDevice(mlir::Operation *);

// Whether it has a loop and no other construct, as in `parallel do`.
bool isOneLoop(mlir::omp::ParallelOp);

// Empty for a call through a pointer.
llvm::StringRef calleeName(fir::CallOp);
mlir::func::FuncOp calleeOf(fir::CallOp);

bool hasDescriptors(mlir::Type);

// The recipe by which a construct makes its own copy of this operand, if it does.
mlir::omp::PrivateClauseOp privatiserOf(mlir::OpOperand &);

bool isOptional(mlir::Value Variable);

// As a number that a kernel can take, and back from that.
mlir::Value presence(Builder &, mlir::Value Variable);
mlir::Value absentUnless(Builder &, mlir::Value Presence, mlir::Value Variable);

void warn(mlir::Location, const llvm::Twine &Cause, const llvm::Twine &Advice);
[[noreturn]] void refuse(mlir::Location, const llvm::Twine &Cause, const llvm::Twine &Advice);

} // namespace ferry
