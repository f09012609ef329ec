// Training kernels for AVX-512 VNNI.
#include "wide_tiles.h"

namespace zhuyi {
namespace {

// Each multiply_add is in assembly where there is any, or GCC copies each sum to another register and back.
struct FusedWords : Words {
  static void multiply_add(__m512i runs, __m512i right, __m512i& sums) {
#if ZHUYI_GNU
    asm("vpdpwssd %1, %2, %0" : "+v"(sums) : "v"(runs), "v"(right));
#else
    sums = _mm512_dpwssd_epi32(sums, right, runs);
#endif
  }

  static void add_up(const Patch& s, int row, Sums& sums) {
    start_sums(sums, nullptr);
    add_runs<FusedWords>(s, row, 0, s.runs, sums);
  }
};

struct FusedBytes {
  using Left = Int8<0>;
  using Right = Int8<128>;

  static void multiply_add(__m512i runs, __m512i right, __m512i& sums) {
#if ZHUYI_GNU
    asm("vpdpbusd %1, %2, %0" : "+v"(sums) : "v"(runs), "v"(right));
#else
    sums = _mm512_dpbusd_epi32(sums, right, runs);
#endif
  }

  static void start(Patch& s) {
    __m512i sums = _mm512_setzero_si512();
    for (int run = 0; run < s.runs; ++run)
      multiply_add(_mm512_loadu_si512(s.left + run * kLine), _mm512_set1_epi8(-128), sums);
    _mm512_storeu_si512(s.starts, _mm512_sub_epi32(_mm512_setzero_si512(), sums));
  }

  static void add_up(const Patch& s, int row, Sums& sums) {
    start_sums(sums, s.starts + row);
    add_runs<FusedBytes>(s, row, 0, s.runs, sums);
  }
};

}  // namespace

const TrainingKernels kAvx512Training =
    training_table("avx512-vnni", multiply<Tiles<FusedWords>>, multiply<Tiles<FusedBytes>>);

}  // namespace zhuyi
