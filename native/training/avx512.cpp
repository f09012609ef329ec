// Training kernels for AVX-512 VNNI. Only the products are wider than AVX2's.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wuninitialized"  // GCC 12 says so of its own intrinsics
#endif
#include "product.h"
#include "softmax.h"

namespace zhuyi {
namespace {

// In assembly where there is any, or GCC copies each sum to another register and back.
template <bool Bytes>
inline void multiply_add(__m512i runs, __m512i right, __m512i& sums) {
#if ZHUYI_GNU
  if (Bytes)
    asm("vpdpbusd %1, %2, %0" : "+v"(sums) : "v"(runs), "v"(right));
  else
    asm("vpdpwssd %1, %2, %0" : "+v"(sums) : "v"(runs), "v"(right));
#else
  sums = Bytes ? _mm512_dpbusd_epi32(sums, right, runs) : _mm512_dpwssd_epi32(sums, right, runs);
#endif
}

// Eight of a patch's rows, from `First` on.
template <int First, bool Bytes, bool Add>
[[gnu::noinline]] void tile(const Patch& s) {
  __m512i sums[8][2];
#pragma GCC unroll 8
  for (int r = 0; r < 8; ++r) {
    sums[r][0] = sums[r][1] = _mm512_set1_epi32(s.starts[First + r]);
    ZHUYI_PREFETCH(s.out + (First + r) * s.stride + kBlock - 1, 1);
    ZHUYI_PREFETCH(s.out + (First + r) * s.stride + 2 * kBlock - 1, 1);
  }
  const int16_t *left = s.left + 2 * First, *right = s.right, *const end = right + s.runs * 2 * kBlock;
  const size_t next_panel = size_t(s.depth) * kBlock;
  do {
    const __m512i low = _mm512_loadu_si512(right), high = _mm512_loadu_si512(right + next_panel);
#pragma GCC unroll 8
    for (int r = 0; r < 8; ++r) {
      int32_t run;
      memcpy(&run, left + 2 * r, sizeof run);
      const __m512i runs = _mm512_set1_epi32(run);
      multiply_add<Bytes>(runs, low, sums[r][0]);
      multiply_add<Bytes>(runs, high, sums[r][1]);
    }
    left += 2 * kBlock, right += 2 * kBlock;
  } while (right != end);
  const size_t stride = s.stride;
  const float* scales = s.left_scales + First;
  const __m512 right_scales[2] = {_mm512_loadu_ps(s.right_scales), _mm512_loadu_ps(s.right_scales + kBlock)};
  const __m512 bias[2] = {_mm512_loadu_ps(s.bias), _mm512_loadu_ps(s.bias + kBlock)};
  const __m512 beta = _mm512_set1_ps(s.beta), floor = _mm512_set1_ps(s.floor);
  float* out = s.out + First * stride;
#pragma GCC unroll 8
  for (int r = 0; r < 8; ++r, out += stride) {
    const __m512 scale = _mm512_set1_ps(scales[r]);
#pragma GCC unroll 2
    for (int half = 0; half < 2; ++half) {
      __m512 y =
          _mm512_fmadd_ps(_mm512_mul_ps(_mm512_cvtepi32_ps(sums[r][half]), scale), right_scales[half], bias[half]);
      if (Add) y = _mm512_fmadd_ps(_mm512_loadu_ps(out + kBlock * half), beta, y);
      _mm512_storeu_ps(out + kBlock * half, _mm512_max_ps(floor, y));
    }
  }
}

template <bool Bytes>
struct Tiles {
  static constexpr int kWidth = 2 * kBlock;

  template <bool Add>
  static void fill(const Patch& s) {
    tile<0, Bytes, Add>(s), tile<8, Bytes, Add>(s);
  }
};

struct Tiles16 : Tiles<false> {
  using Left = Int16;
  using Right = Int16;

  static void start(Patch&) {}
};

struct Tiles8 : Tiles<true> {
  using Left = Int8<false>;
  using Right = Int8<true>;

  // Below zero by what the right side's offset will add.
  static void start(Patch& s) {
    __m512i sums = _mm512_setzero_si512();
    for (int run = 0; run < s.runs; ++run)
      multiply_add<true>(_mm512_loadu_si512(s.left + run * 2 * kBlock), _mm512_set1_epi8(-128), sums);
    _mm512_storeu_si512(s.starts, _mm512_sub_epi32(_mm512_setzero_si512(), sums));
  }
};

}  // namespace

const TrainingKernels kAvx512Training = training_table("avx512-vnni", multiply<Tiles16>, multiply<Tiles8>);

}  // namespace zhuyi
