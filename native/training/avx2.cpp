// Training kernels for AVX2.
#include "product.h"
#include "softmax.h"

namespace zhuyi {
namespace {

// In assembly where there is any, because a tile needs all sixteen registers and the compiler would spill some.
template <bool Bytes>
inline void multiply_add(const int16_t* run, __m256i low, __m256i high, __m256i& low_sums, __m256i& high_sums) {
#if ZHUYI_GNU
  __m256i a, b;
  if (Bytes)
    asm("vpbroadcastd %4, %2\n\tvpmaddubsw %2, %5, %3\n\tvpaddw %3, %0, %0\n\t"
        "vpmaddubsw %2, %6, %2\n\tvpaddw %2, %1, %1"
        : "+x"(low_sums), "+x"(high_sums), "=&x"(a), "=&x"(b)
        : "m"(*reinterpret_cast<const int16_t (*)[2]>(run)), "x"(low), "x"(high));
  else
    asm("vpbroadcastd %4, %2\n\tvpmaddwd %5, %2, %3\n\tvpaddd %3, %0, %0\n\tvpmaddwd %6, %2, %2\n\tvpaddd %2, %1, %1"
        : "+x"(low_sums), "+x"(high_sums), "=&x"(a), "=&x"(b)
        : "m"(*reinterpret_cast<const int16_t (*)[2]>(run)), "x"(low), "x"(high));
#else
  const __m256i runs = _mm256_set1_epi32(run_at(run));
  const auto add = [&](__m256i sums, __m256i right) {
    return Bytes ? _mm256_add_epi16(sums, _mm256_maddubs_epi16(right, runs))
                 : _mm256_add_epi32(sums, _mm256_madd_epi16(right, runs));
  };
  low_sums = add(low_sums, low), high_sums = add(high_sums, high);
#endif
}

template <int First, int Count, bool Bytes>
inline void add_runs(const Patch& s, int first, int last, __m256i (&sums)[Count][2]) {
  const int16_t* left = s.left + first * kLine + 2 * First;
  int16_t* right = s.right + first * kLine;
  const int16_t* const end = s.right + last * kLine;
#pragma GCC unroll 2
  do {
    const __m256i low = _mm256_load_si256(as_vector(right)), high = _mm256_load_si256(as_vector(right) + 1);
#pragma GCC unroll 6
    for (int r = 0; r < Count; ++r) multiply_add<Bytes>(left + 2 * r, low, high, sums[r][0], sums[r][1]);
    left += kLine, right += kLine;
  } while (right != end);
}

// `Count` of a patch's rows, from `First` on.
template <int First, int Count, bool Bytes, bool Add>
[[gnu::noinline]] void tile(const Patch& s) {
  __m256i sums[Count][2];
#pragma GCC unroll 6
  for (int r = 0; r < Count; ++r) {
    sums[r][0] = sums[r][1] = _mm256_setzero_si256();
    ZHUYI_PREFETCH(s.out + (First + r) * s.stride + kBlock - 1, 1);
  }
  if (!Bytes) add_runs<First, Count, false>(s, 0, s.runs, sums);
  const int32_t* starts = s.starts + First;
  for (int first = 0; Bytes && first < s.runs; first += kStretchRuns, starts += kBlock) {
    __m256i narrow[Count][2];
#pragma GCC unroll 6
    for (int r = 0; r < Count; ++r) narrow[r][0] = narrow[r][1] = _mm256_set1_epi32(starts[r]);
    add_runs<First, Count, true>(s, first, first + kStretchRuns < s.runs ? first + kStretchRuns : s.runs, narrow);
#pragma GCC unroll 6
    for (int r = 0; r < Count; ++r)
#pragma GCC unroll 2
      for (int half = 0; half < 2; ++half)
        sums[r][half] = _mm256_add_epi32(sums[r][half], _mm256_madd_epi16(narrow[r][half], _mm256_set1_epi16(1)));
  }
  const size_t stride = s.stride;
  const float* scales = s.left_scales + First;
  const Floats right_scales[2] = {load(s.right_scales), load(s.right_scales + 8)};
  const Floats bias[2] = {load(s.bias), load(s.bias + 8)}, beta = splat(s.beta), floor = splat(s.floor);
  float* out = s.out + First * stride;
#pragma GCC unroll 6
  for (int r = 0; r < Count; ++r, out += stride) {
    const Floats scale = splat(scales[r]);
#pragma GCC unroll 2
    for (int half = 0; half < 2; ++half) {
      Floats y = fused(Floats{_mm256_cvtepi32_ps(sums[r][half])} * scale, right_scales[half], bias[half]);
      if (Add) y = fused(load(out + 8 * half), beta, y);
      store(out + 8 * half, max(floor, y));
    }
  }
}

template <class Sides>
struct Tiles : Sides {
  static constexpr int kWidth = kBlock;
  static constexpr bool kBytes = Sides::Left::kRun == 4;

  template <bool Add>
  static void fill(const Patch& s) {
    tile<0, 6, kBytes, Add>(s), tile<6, 5, kBytes, Add>(s), tile<11, 5, kBytes, Add>(s);
  }
};

}  // namespace

const TrainingKernels kAvx2Training = training_table("avx2", multiply<Tiles<Words>>, multiply<Tiles<NarrowBytes>>);

}  // namespace zhuyi
