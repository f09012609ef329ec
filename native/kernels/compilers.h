// The kernels' hints for GCC and Clang, and what MSVC gets in their place.
#pragma once

// The tests set this to 0, to run MSVC's side with other compilers.
#ifndef ZHUYI_GNU
#if defined(__GNUC__) || defined(__clang__)
#define ZHUYI_GNU 1
#else
#define ZHUYI_GNU 0
#endif
#endif

// Asks for a cache line to be brought to the first level, or the second.
#if ZHUYI_GNU
#define ZHUYI_PREFETCH(address, level) __builtin_prefetch(address, 0, 4 - level)
#else
#include <xmmintrin.h>
#define ZHUYI_PREFETCH(address, level) \
  _mm_prefetch(reinterpret_cast<const char*>(address), level == 1 ? _MM_HINT_T0 : _MM_HINT_T1)
#endif
