// Training kernels for AVX-512 without VNNI.
#include "wide_tiles.h"

namespace zhuyi {
namespace {

// Each multiply_add is in assembly where there is any, or GCC copies each sum to another register and back.
struct WideWords : Words {
  static void multiply_add(__m512i runs, __m512i right, __m512i& sums) {
#if ZHUYI_GNU
    asm("vpaddd %1, %0, %0" : "+v"(sums) : "v"(_mm512_madd_epi16(right, runs)));
#else
    sums = _mm512_add_epi32(sums, _mm512_madd_epi16(right, runs));
#endif
  }

  static void add_up(const Patch& s, int row, Sums& sums) {
    start_sums(sums, nullptr);
    add_runs<WideWords>(s, row, 0, s.runs, sums);
  }
};

struct WideBytes : NarrowBytes {
  static void multiply_add(__m512i runs, __m512i right, __m512i& sums) {
#if ZHUYI_GNU
    asm("vpaddw %1, %0, %0" : "+v"(sums) : "v"(_mm512_maddubs_epi16(right, runs)));
#else
    sums = _mm512_add_epi16(sums, _mm512_maddubs_epi16(right, runs));
#endif
  }

  static void add_up(const Patch& s, int row, Sums& sums) {
    start_sums(sums, nullptr);
    const int32_t* starts = s.starts + row;
    for (int first = 0; first < s.runs; first += kStretchRuns, starts += kBlock) {
      Sums narrow;
      start_sums(narrow, starts);
      add_runs<WideBytes>(s, row, first, first + kStretchRuns < s.runs ? first + kStretchRuns : s.runs, narrow);
#pragma GCC unroll 8
      for (int r = 0; r < 8; ++r)
#pragma GCC unroll 2
        for (int half = 0; half < 2; ++half)
          sums[r][half] = _mm512_add_epi32(sums[r][half], _mm512_madd_epi16(narrow[r][half], _mm512_set1_epi16(1)));
    }
  }
};

}  // namespace

const TrainingKernels kAvx512BwTraining =
    training_table("avx512", multiply<Tiles<WideWords>>, multiply<Tiles<WideBytes>>);

}  // namespace zhuyi
