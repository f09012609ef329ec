// Training kernels for AVX2.
#include "product.h"
#include "softmax.h"

namespace zhuyi {
namespace {

// In assembly where there is any, because a tile needs all sixteen registers and the compiler would spill some.
inline void multiply_add(const int16_t* pair, __m256i low, __m256i high, __m256i& low_sums, __m256i& high_sums) {
#if ZHUYI_GNU
  __m256i a, b;
  asm("vpbroadcastd %4, %2\n\tvpmaddwd %5, %2, %3\n\tvpaddd %3, %0, %0\n\tvpmaddwd %6, %2, %2\n\tvpaddd %2, %1, %1"
      : "+x"(low_sums), "+x"(high_sums), "=&x"(a), "=&x"(b)
      : "m"(*reinterpret_cast<const int16_t (*)[2]>(pair)), "x"(low), "x"(high));
#else
  int32_t both;
  memcpy(&both, pair, sizeof both);
  const __m256i pairs = _mm256_set1_epi32(both);
  low_sums = _mm256_add_epi32(low_sums, _mm256_madd_epi16(pairs, low));
  high_sums = _mm256_add_epi32(high_sums, _mm256_madd_epi16(pairs, high));
#endif
}

// `Count` of a patch's rows, from `First` on.
template <int First, int Count, bool Add>
[[gnu::noinline]] void tile(const Patch& s) {
  __m256i sums[Count][2];
#pragma GCC unroll 6
  for (int r = 0; r < Count; ++r) {
    sums[r][0] = sums[r][1] = _mm256_setzero_si256();
    ZHUYI_PREFETCH(s.out + (First + r) * s.stride + kBlock - 1, 1);
  }
  const int16_t* left = s.left + 2 * First;
  int16_t* right = s.right;
  const int16_t* const end = right + s.runs * 2 * kBlock;
#pragma GCC unroll 2
  do {
    const __m256i low = _mm256_load_si256(as_vector(right)), high = _mm256_load_si256(as_vector(right) + 1);
#pragma GCC unroll 6
    for (int r = 0; r < Count; ++r) multiply_add(left + 2 * r, low, high, sums[r][0], sums[r][1]);
    left += 2 * kBlock, right += 2 * kBlock;
  } while (right != end);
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

struct Tiles {
  static constexpr int kWidth = kBlock;
  using Left = Int16;
  using Right = Int16;

  static void start(Patch&) {}

  template <bool Add>
  static void fill(const Patch& s) {
    tile<0, 6, Add>(s), tile<6, 5, Add>(s), tile<11, 5, Add>(s);
  }
};

}  // namespace

const TrainingKernels kAvx2Training = training_table("avx2", multiply<Tiles>, nullptr);

}  // namespace zhuyi
