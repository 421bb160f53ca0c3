// libstdc++ makes a real number of an engine's bits by way of `long double`, which a GPU lacks. This
// gives the same number without.

#pragma clang system_header

// Not `declare variant`, since clang would still check the types in the function that it replaces.
#define generate_canonical __generate_canonical_on_host
#include_next <bits/random.tcc>
#undef generate_canonical

#ifndef __FERRY_RANDOM
#define __FERRY_RANDOM

namespace std {

template <typename _Real, size_t __bits, typename _Engine>
_Real generate_canonical(_Engine &__engine) {
  const unsigned __int128 __values = (unsigned __int128)(__engine.max() - __engine.min()) + 1;
  const size_t __each = __values >> 64 ? 64 : 63 - __builtin_clzll((unsigned long long)__values);
  const size_t __digits = numeric_limits<_Real>::digits,
               __wanted = __bits < __digits ? __bits : __digits;
  _Real __sum = 0, __scale = 1;
  for (size_t __got = 0; __got == 0 || __got < __wanted; __got += __each) {
    __sum += _Real(__engine() - __engine.min()) * __scale;
    __scale = double(__scale) * (double(__engine.max() - __engine.min()) + 1);
  }
  return __sum < __scale ? __sum / __scale : 1 - numeric_limits<_Real>::epsilon() / 2;
}

} // namespace std

#endif
