// Included before a file of kernels, this leaves it only what MSVC has too.
#pragma once

#include <immintrin.h>
#include <math.h>
#include <string.h>

#include <cstddef>
#include <cstdint>

#define ZHUYI_GNU 0
#pragma GCC poison asm __asm__ __attribute__ __restrict__ __typeof__ __int128
#pragma GCC poison __builtin_prefetch __builtin_expect __builtin_ctz __builtin_clz __builtin_popcount
