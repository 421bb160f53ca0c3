// Writes out the functions of a complex number in those of its parts.
//
//   w = exp(z)    cexp(z)  ->  exp(x) * (cos(y), sin(y))
//
// NVIDIA's math library has none of them, and flang passes AMD's the wrong types.

#include "code.h"
#include "flang/Optimizer/Builder/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "passes.h"

using namespace mlir;

namespace {

// Its operators write code.
struct Real {
  template <class Op, class... Others> Real with(Others... Rest) const {
    return {B, B->make<Op>(Number, Rest.Number...)};
  }

  template <class... Others> Real call(StringRef Function, Others... Rest) const {
    std::string Name = Function.str() + (Number.getType().isF32() ? "f" : "");
    return {B, B->call(Name, Number.getType(), {Number, Rest.Number...}).getResult(0)};
  }

  Real constant(double It) const {
    return {B, B->make<arith::ConstantOp>(B->getFloatAttr(Number.getType(), It))};
  }

  Real operator+(Real Right) const { return with<arith::AddFOp>(Right); }
  Real operator-(Real Right) const { return with<arith::SubFOp>(Right); }
  Real operator*(Real Right) const { return with<arith::MulFOp>(Right); }
  Real operator/(Real Right) const { return with<arith::DivFOp>(Right); }
  Real operator+(double Right) const { return *this + constant(Right); }
  Real operator*(double Right) const { return *this * constant(Right); }
  Real operator-() const { return with<arith::NegFOp>(); }
  Real size() const { return with<math::AbsFOp>(); }
  Real signedAs(Real Other) const { return with<math::CopySignOp>(Other); }

  Real choose(arith::CmpFPredicate How, double Right, Real Then, Real Else) const {
    Value Holds = B->make<arith::CmpFOp>(How, Number, constant(Right).Number);
    return {B, B->make<arith::SelectOp>(Holds, Then.Number, Else.Number)};
  }

  Real ifZero(Real Then, Real Else) const {
    return choose(arith::CmpFPredicate::OEQ, 0, Then, Else);
  }

  Real ifBelow(double Limit, Real Then, Real Else) const {
    return choose(arith::CmpFPredicate::OLT, Limit, Then, Else);
  }

  ferry::Builder *B;
  Value Number;
};

struct Complex {
  Real X, Y;
};

using Function = Complex (*)(Complex);

Complex modulus(Complex Z) { return {Z.X.call("hypot", Z.Y), Z.Y}; }

Complex exponential(Complex Z) {
  Real Size = Z.X.call("exp");
  return {Size * Z.Y.call("cos"), Z.Y.ifZero(Z.Y, Size * Z.Y.call("sin"))};
}

Complex logarithm(Complex Z) {
  Real Large = Z.X.size().with<arith::MaximumFOp>(Z.Y.size());
  Real Small = Z.X.size().with<arith::MinimumFOp>(Z.Y.size());
  // Near the unit circle the modulus has lost the digits that matter.
  Real Excess = (Large + -1) * (Large + 1) + Small * Small;
  return {Excess.size().ifBelow(0.5, Excess.call("log1p") * 0.5, modulus(Z).X.call("log")),
          Z.Y.call("atan2", Z.X)};
}

Complex root(Complex Z) {
  Real Large = (Z.X.size() * 0.5 + modulus({Z.X * 0.5, Z.Y * 0.5}).X).with<math::SqrtOp>();
  Real Small = Large.ifZero(Large, Z.Y.size() / (Large * 2));
  return {Z.X.ifBelow(0, Small, Large), Z.X.ifBelow(0, Large, Small).signedAs(Z.Y)};
}

Complex hyperbolicSine(Complex Z) {
  return {Z.X.call("sinh") * Z.Y.call("cos"), Z.X.call("cosh") * Z.Y.call("sin")};
}

Complex hyperbolicCosine(Complex Z) {
  return {Z.X.call("cosh") * Z.Y.call("cos"), Z.X.call("sinh") * Z.Y.call("sin")};
}

// This and the inverse functions follow Kahan's "Branch cuts for complex elementary functions".
Complex hyperbolicTangent(Complex Z) {
  constexpr double Saturated = 20;
  Real Sine = Z.X.call("sinh"), Across = Z.Y.call("sin") * Z.Y.call("cos");
  Real Divisor = Sine * Sine + Z.Y.call("cos") * Z.Y.call("cos");
  Real Limit = Z.X.constant(1).signedAs(Z.X);
  return {Z.X.size().ifBelow(Saturated, Sine * Z.X.call("cosh") / Divisor, Limit),
          Across / Divisor};
}

Complex arcSine(Complex Z) {
  Complex A = root({-Z.X + 1, -Z.Y}), B = root({Z.X + 1, Z.Y});
  return {Z.X.call("atan2", A.X * B.X - A.Y * B.Y), (A.X * B.Y - A.Y * B.X).call("asinh")};
}

Complex arcCosine(Complex Z) {
  Complex A = root({-Z.X + 1, -Z.Y}), B = root({Z.X + 1, Z.Y});
  return {A.X.call("atan2", B.X) * 2, (B.X * A.Y - B.Y * A.X).call("asinh")};
}

Complex areaCosine(Complex Z) {
  Complex Angle = arcCosine(Z);
  return {Angle.Y.size(), Angle.X.signedAs(Z.Y)};
}

Complex areaTangent(Complex Z) {
  Real X = Z.X.size(), Rest = -X + 1;
  Real Size = (X * 4 / (Rest * Rest + Z.Y * Z.Y)).call("log1p") * 0.25;
  return {Size.signedAs(Z.X), (Z.Y * 2).call("atan2", Rest * (X + 1) - Z.Y * Z.Y) * 0.5};
}

Complex cosine(Complex Z) { return hyperbolicCosine({-Z.Y, Z.X}); }

// -i f(iz)
template <Function Twin> Complex turned(Complex Z) {
  Complex Result = Twin({-Z.Y, Z.X});
  return {Result.Y, -Result.X};
}

Function named(StringRef Name) {
  return llvm::StringSwitch<Function>(Name)
      .Case("abs", modulus)
      .Case("exp", exponential)
      .Case("log", logarithm)
      .Case("sqrt", root)
      .Case("sin", turned<hyperbolicSine>)
      .Case("cos", cosine)
      .Case("tan", turned<hyperbolicTangent>)
      .Case("sinh", hyperbolicSine)
      .Case("cosh", hyperbolicCosine)
      .Case("tanh", hyperbolicTangent)
      .Case("asin", arcSine)
      .Case("acos", arcCosine)
      .Case("atan", turned<areaTangent>)
      .Case("asinh", turned<arcSine>)
      .Case("acosh", areaCosine)
      .Case("atanh", areaTangent)
      .Default(nullptr);
}

Complex power(Complex Base, Complex Exponent) {
  Complex Log = logarithm(Base);
  auto [X, Y] = Exponent;
  Complex Result = exponential({X * Log.X - Y * Log.Y, X * Log.Y + Y * Log.X});
  Real Size = Base.X.size() + Base.Y.size(), Zero = X.constant(0);
  Real OfZero = (X.size() + Y.size()).ifZero(X.constant(1), Zero);
  return {Size.ifZero(OfZero, Result.X), Size.ifZero(Zero, Result.Y)};
}

// Of the operation, or of the function of C's library that it calls.
StringRef nameOf(Operation *Op) {
  StringRef Name = Op->getName().getStringRef();
  auto Call = dyn_cast<fir::CallOp>(Op);
  if (!Call)
    return Name.consume_front("complex.") ? Name : "";
  Name = ferry::calleeName(Call);
  Name.consume_back("f");
  return Name.consume_front("c") ? Name : "";
}

Value writeOut(Operation *Op, ComplexType Kind) {
  ferry::Builder B(Op);
  auto Operand = [&](unsigned Place) {
    auto Part = [&](int Which) {
      Attribute Field = B.getI32IntegerAttr(Which);
      return Real{&B, B.make<fir::ExtractValueOp>(Kind.getElementType(), Op->getOperand(Place),
                                                  B.getArrayAttr(Field))};
    };
    return Complex{Part(0), Part(1)};
  };
  auto Join = [&](Complex Z) -> Value {
    if (Op->getResult(0).getType() != Kind)
      return Z.X.Number;
    return fir::factory::Complex(B, B.Line).createComplex(Kind, Z.X.Number, Z.Y.Number);
  };
  StringRef Name = nameOf(Op);
  if (Function Known = named(Name))
    return Join(Known(Operand(0)));
  if (Name == "pow")
    return Join(power(Operand(0), Operand(1)));
  if (Name != "powi")
    return {};
  Value Place = B.localWith(Op->getOperand(0));
  B.call(Kind.getElementType().isF32() ? "__ferry_raise_complex4" : "__ferry_raise_complex8", {},
         {Place, B.cast(B.getI64Type(), Op->getOperand(1))});
  return B.load(Place);
}

} // namespace

void ferry::writeOutComplexMath(ModuleOp Module) {
  for (Operation *Op : all<Operation *>(Module)) {
    if (Op->getNumOperands() == 0 || Op->getNumResults() != 1)
      continue;
    auto Kind = dyn_cast<ComplexType>(Op->getOperand(0).getType());
    if (!Kind || !isa<Float32Type, Float64Type>(Kind.getElementType()) || !runsOnDevice(Op))
      continue;
    if (Value Result = writeOut(Op, Kind)) {
      Op->getResult(0).replaceAllUsesWith(Result);
      Op->erase();
    }
  }
}
