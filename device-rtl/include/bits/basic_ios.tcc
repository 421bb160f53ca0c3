// Without optimisation, libstdc++ would leave a stream's `fill` and `widen` to its library.

#pragma clang system_header

#pragma push_macro("_GLIBCXX_EXTERN_TEMPLATE")
#undef _GLIBCXX_EXTERN_TEMPLATE
#include_next <bits/basic_ios.tcc>
#pragma pop_macro("_GLIBCXX_EXTERN_TEMPLATE")
