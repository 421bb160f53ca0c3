// complex.h includes this once for each type. The inverse functions and the tangent follow Kahan's
// "Branch cuts for complex elementary functions".

#define __COMPLEX _Complex __REAL
#define __FUNCTION(name) static __inline__ __attribute__((nothrow)) __COMPLEX __NAME(name)
#define __OF(x, y) __builtin_complex((__REAL)(x), (__REAL)(y))
#define __X __real__ __z
#define __Y __imag__ __z
#define __IS_INFINITE(x) __builtin_isinf(x)

static __inline__ __attribute__((nothrow)) __REAL __NAME(cabs)(__COMPLEX __z) {
  return __NAME(hypot)(__X, __Y);
}

static __inline__ __attribute__((nothrow)) __REAL __NAME(carg)(__COMPLEX __z) {
  return __NAME(atan2)(__Y, __X);
}

static __inline__ __attribute__((nothrow)) __REAL __NAME(creal)(__COMPLEX __z) { return __X; }

static __inline__ __attribute__((nothrow)) __REAL __NAME(cimag)(__COMPLEX __z) { return __Y; }

__FUNCTION(conj)(__COMPLEX __z) { return __OF(__X, -__Y); }

__FUNCTION(cproj)(__COMPLEX __z) {
  return __IS_INFINITE(__X) || __IS_INFINITE(__Y) ? __OF(INFINITY, __NAME(copysign)(0, __Y)) : __z;
}

__FUNCTION(cexp)(__COMPLEX __z) {
  if (__Y == 0)
    return __OF(__NAME(exp)(__X), __Y);
  // The result may fit where the size does not.
  int __is_halved = __X > 64;
  __REAL __size = __NAME(exp)(__is_halved ? __X / 2 : __X), __rest = __is_halved ? __size : 1;
  return __OF(__size * __NAME(cos)(__Y) * __rest, __size * __NAME(sin)(__Y) * __rest);
}

__FUNCTION(clog)(__COMPLEX __z) {
  __REAL __large = __NAME(fmax)(__NAME(fabs)(__X), __NAME(fabs)(__Y));
  __REAL __small = __NAME(fmin)(__NAME(fabs)(__X), __NAME(fabs)(__Y));
  // Near the unit circle the modulus has lost the digits that matter.
  __REAL __excess = __NAME(fma)(__small, __small, (__large - 1) * (__large + 1));
  int __is_near = __NAME(fabs)(__excess) < (__REAL)0.5 && __X == __X && __Y == __Y;
  return __OF(__is_near ? __NAME(log1p)(__excess) / 2 : __NAME(log)(__NAME(cabs)(__z)),
              __NAME(carg)(__z));
}

__FUNCTION(csqrt)(__COMPLEX __z) {
  if (__IS_INFINITE(__Y))
    return __OF(INFINITY, __Y);
  __REAL __large = __NAME(sqrt)(__NAME(fabs)(__X) / 2 + __NAME(hypot)(__X / 2, __Y / 2));
  __REAL __small = __large == 0 ? 0 : __NAME(fabs)(__Y) / (2 * __large);
  return __OF(__X < 0 ? __small : __large, __NAME(copysign)(__X < 0 ? __large : __small, __Y));
}

__FUNCTION(cpow)(__COMPLEX __base, __COMPLEX __z) {
  if (__z == 0 || __base == 0)
    return __z == 0 ? 1 : __X > 0 ? 0 : __OF(INFINITY, NAN);
  __COMPLEX __log = __NAME(clog)(__base);
  __REAL __size = __real__ __log, __angle = __imag__ __log;
  return __NAME(cexp)(__OF(__X * __size - __Y * __angle, __X * __angle + __Y * __size));
}

__FUNCTION(csinh)(__COMPLEX __z) {
  return __OF(__NAME(sinh)(__X) * __NAME(cos)(__Y),
              __Y == 0 ? __Y : __NAME(cosh)(__X) * __NAME(sin)(__Y));
}

__FUNCTION(ccosh)(__COMPLEX __z) {
  return __OF(__NAME(cosh)(__X) * __NAME(cos)(__Y),
              __Y == 0 ? __NAME(copysign)(1, __X) * __Y : __NAME(sinh)(__X) * __NAME(sin)(__Y));
}

__FUNCTION(ctanh)(__COMPLEX __z) {
  __REAL __sine = __NAME(sinh)(__X), __cosine = __NAME(cos)(__Y);
  __REAL __divisor = __sine * __sine + __cosine * __cosine;
  return __OF(__NAME(fabs)(__X) > 20 ? __NAME(copysign)(1, __X)
                                     : __sine * __NAME(cosh)(__X) / __divisor,
              __NAME(sin)(__Y) * __cosine / __divisor);
}

__FUNCTION(casin)(__COMPLEX __z) {
  __COMPLEX __a = __NAME(csqrt)(__OF(1 - __X, -__Y)), __b = __NAME(csqrt)(__OF(1 + __X, __Y));
  return __OF(__NAME(atan2)(__X, __real__ __a * __real__ __b - __imag__ __a * __imag__ __b),
              __NAME(asinh)(__real__ __a * __imag__ __b - __imag__ __a * __real__ __b));
}

__FUNCTION(cacos)(__COMPLEX __z) {
  __COMPLEX __a = __NAME(csqrt)(__OF(1 - __X, -__Y)), __b = __NAME(csqrt)(__OF(1 + __X, __Y));
  return __OF(2 * __NAME(atan2)(__real__ __a, __real__ __b),
              __NAME(asinh)(__real__ __b * __imag__ __a - __imag__ __b * __real__ __a));
}

__FUNCTION(cacosh)(__COMPLEX __z) {
  __COMPLEX __angle = __NAME(cacos)(__z);
  return __OF(__NAME(fabs)(__imag__ __angle), __NAME(copysign)(__real__ __angle, __Y));
}

__FUNCTION(catanh)(__COMPLEX __z) {
  __REAL __x = __NAME(fabs)(__X), __rest = 1 - __x, __distance = __NAME(hypot)(__rest, __Y);
  __REAL __size = __NAME(log1p)(4 * (__x / __distance) / __distance) / 4;
  return __OF(__NAME(copysign)(__size, __X),
              __NAME(atan2)(2 * __Y, __rest * (1 + __x) - __Y * __Y) / 2);
}

__FUNCTION(ccos)(__COMPLEX __z) { return __NAME(ccosh)(__OF(-__Y, __X)); }

// -i f(iz)
#define __TURNED(name, twin)                                                                       \
  __FUNCTION(name)(__COMPLEX __z) {                                                                \
    __z = __NAME(twin)(__OF(-__Y, __X));                                                           \
    return __OF(__Y, -__X);                                                                        \
  }

__TURNED(csin, csinh)
__TURNED(ctan, ctanh)
__TURNED(casinh, casin)
__TURNED(catan, catanh)

#undef __TURNED
#undef __IS_INFINITE
#undef __Y
#undef __X
#undef __OF
#undef __FUNCTION
#undef __COMPLEX
