// Training kernels for AVX2, which multiplies twice as many 16-bit integers at a time as floats.
//
// Each vector of a product is scaled to a length of 32,000 and rounded. By the Cauchy-Schwarz inequality
// no sum then passes 2^30, and the rounding costs about as much precision as float16 would.
#include "../kernels/floats_avx2.h"
#include "softmax.h"

namespace zhuyi {
namespace {

constexpr float kLength = 32000;
constexpr int kBlock = 16;  // vectors in a panel, which holds a pair of values of each in turn

inline int blocks(int n) { return (n + kBlock - 1) / kBlock * kBlock; }
inline __m256i* as_vector(int16_t* x) { return reinterpret_cast<__m256i*>(x); }
inline __m256i rounded(Floats x) { return _mm256_cvtps_epi32(x.v); }
// Not finite if a value was not, and then neither is the product.
inline float scale_for(float squares) { return sqrtf(squares + 1e-30f) / kLength; }

inline float round_row(const float* x, int n, int16_t* out) {
  Floats low = splat(0), high = splat(0);
  each<16>(n, [&](int i, int end) {
    const Floats a = load_up_to(x, i, end, 0), b = load_up_to(x, i + 8, end, 0);
    low = fused(a, a, low);
    high = fused(b, b, high);
  });
  const float scale = scale_for(total(low + high));
  const Floats factor = splat(1 / scale);
  each<16>(n, [&](int i, int end) {
    const __m256i a = rounded(load_up_to(x, i, end, 0) * factor), b = rounded(load_up_to(x, i + 8, end, 0) * factor);
    _mm256_store_si256(as_vector(out + i), _mm256_permute4x64_epi64(_mm256_packs_epi32(a, b), 0xD8));
  });
  return scale;
}

// Four pairs from each of eight rows become eight pairs in each of four lines of a panel.
inline void turn(const int16_t* rows, int depth, int16_t* panel) {
  __m256i x[4];
  for (int i = 0; i < 4; ++i)
    x[i] = _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(rows + size_t(i + 4) * depth),
                               reinterpret_cast<const __m128i*>(rows + size_t(i) * depth));
  const __m256i a = _mm256_unpacklo_epi32(x[0], x[1]), b = _mm256_unpacklo_epi32(x[2], x[3]);
  const __m256i c = _mm256_unpackhi_epi32(x[0], x[1]), d = _mm256_unpackhi_epi32(x[2], x[3]);
  _mm256_store_si256(as_vector(panel), _mm256_unpacklo_epi64(a, b));
  _mm256_store_si256(as_vector(panel) + 2, _mm256_unpackhi_epi64(a, b));
  _mm256_store_si256(as_vector(panel) + 4, _mm256_unpacklo_epi64(c, d));
  _mm256_store_si256(as_vector(panel) + 6, _mm256_unpackhi_epi64(c, d));
}

void panels_from_rows(const Factor& f) {
  const Rows x = f.stored;
  const int depth = blocks(x.width);
  int16_t* spare = f.rounded + size_t(blocks(x.count)) * depth;
  for (int first = 0; first < x.count; first += kBlock) {
    for (int i = 0; i < kBlock; ++i)
      f.scales[first + i] =
          round_row(row_of(x, first + i < x.count ? first + i : first), x.width, spare + size_t(i) * depth);
    int16_t* panel = f.rounded + size_t(first) * depth;
    for (int k = 0; k < depth; k += 8) {
      turn(spare + k, depth, panel + k * kBlock);
      turn(spare + size_t(8) * depth + k, depth, panel + k * kBlock + kBlock);
    }
  }
}

void panels_from_columns(const Factor& f) {
  const Rows x = f.stored;
  const int depth = blocks(x.count);
  float* const scales = f.scales;
  memset(scales, 0, blocks(x.width) * sizeof(float));
  for (int first = 0; first < x.count; first += 8) {
    const int last = first + 8 < x.count ? first + 8 : x.count;
    each<16>(x.width, [&](int i, int end) {
      Floats low = load(scales + i), high = load(scales + i + 8);
      for (int k = first; k < last; ++k) {
        const Floats a = load_up_to(row_of(x, k), i, end, 0), b = load_up_to(row_of(x, k), i + 8, end, 0);
        low = fused(a, a, low);
        high = fused(b, b, high);
      }
      store(scales + i, low);
      store(scales + i + 8, high);
    });
  }
  for (int i = 0; i < blocks(x.width); ++i) scales[i] = scale_for(scales[i]);
  for (int first = 0; first < x.count; first += 8) {
    const int last = first + 8 < x.count ? first + 8 : x.count;
    each<16>(x.width, [&](int i, int end) {
      int16_t* panel = f.rounded + size_t(i) * depth;
      const Floats factors[2] = {splat(1) / load(scales + i), splat(1) / load(scales + i + 8)};
      for (int k = first; k < last; k += 2)
        for (int half = 0; half < 2; ++half) {
          const Floats a = load_up_to(row_of(x, k), i + 8 * half, end, 0);
          const Floats b = k + 1 < last ? load_up_to(row_of(x, k + 1), i + 8 * half, end, 0) : splat(0);
          const __m256i odd = _mm256_slli_epi32(rounded(b * factors[half]), 16);
          _mm256_store_si256(as_vector(panel + k * kBlock) + half,
                             _mm256_blend_epi16(rounded(a * factors[half]), odd, 0xAA));
        }
    });
  }
}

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

// Sixteen vectors of either side, and where their products go.
struct Square {
  const int16_t* left;
  int16_t* right;
  int pairs;
  const float* left_scales;
  Floats right_scales[2], bias[2], beta, floor;
  float* out;
  size_t stride;
};

// `Count` of its rows, from `First` on.
template <int First, int Count, bool Add>
[[gnu::noinline]] void tile(const Square& s) {
  __m256i sums[Count][2];
#pragma GCC unroll 6
  for (int r = 0; r < Count; ++r) {
    sums[r][0] = sums[r][1] = _mm256_setzero_si256();
    ZHUYI_PREFETCH(s.out + (First + r) * s.stride + kBlock - 1, 1);
  }
  const int16_t* left = s.left + 2 * First;
  int16_t* right = s.right;
  const int16_t* const end = right + s.pairs * 2 * kBlock;
#pragma GCC unroll 2
  do {
    const __m256i low = _mm256_load_si256(as_vector(right)), high = _mm256_load_si256(as_vector(right) + 1);
#pragma GCC unroll 6
    for (int r = 0; r < Count; ++r) multiply_add(left + 2 * r, low, high, sums[r][0], sums[r][1]);
    left += 2 * kBlock, right += 2 * kBlock;
  } while (right != end);
  const size_t stride = s.stride;
  const float* scales = s.left_scales + First;
  float* out = s.out + First * stride;
#pragma GCC unroll 6
  for (int r = 0; r < Count; ++r, out += stride) {
    const Floats scale = splat(scales[r]);
#pragma GCC unroll 2
    for (int half = 0; half < 2; ++half) {
      Floats y = fused(Floats{_mm256_cvtepi32_ps(sums[r][half])} * scale, s.right_scales[half], s.bias[half]);
      if (Add) y = fused(load(out + 8 * half), s.beta, y);
      store(out + 8 * half, max(s.floor, y));
    }
  }
}

template <bool Add>
inline void tiles(const Square& s) {
  tile<0, 6, Add>(s), tile<6, 5, Add>(s), tile<11, 5, Add>(s);
}

// A square that overhangs the result is worked on a copy.
void edge(Square s, int rows, int columns, bool add) {
  float copy[kBlock][kBlock] = {};
  const Rows out = {s.out, rows, columns, s.stride};
  s.out = copy[0], s.stride = kBlock;
  for (int r = 0; add && r < rows; ++r) memcpy(copy[r], row_of(out, r), columns * sizeof(float));
  tiles<true>(s);
  for (int r = 0; r < rows; ++r) memcpy(row_of(out, r), copy[r], columns * sizeof(float));
}

void multiply(const RoundedProduct& given) {
  const RoundedProduct p = given;
  p.left.by_column ? panels_from_columns(p.left) : panels_from_rows(p.left);
  p.right.by_column ? panels_from_columns(p.right) : panels_from_rows(p.right);
  const int length = p.left.by_column ? p.left.stored.count : p.left.stored.width, depth = blocks(length);
  const int reach = blocks(1 + (1 << 16) / depth);  // columns whose panels stay in the second-level cache
  Square s = {};
  s.pairs = (length + 1) / 2, s.stride = p.out.stride, s.beta = splat(p.beta), s.floor = splat(p.relu ? 0 : -INFINITY);
  for (int first = 0; first < p.out.width; first += reach)
    for (int row = 0; row < p.out.count; row += kBlock)
      for (int column = first; column < first + reach && column < p.out.width; column += kBlock) {
        s.left = p.left.rounded + size_t(row) * depth, s.right = p.right.rounded + size_t(column) * depth;
        s.left_scales = p.left.scales + row, s.out = row_of(p.out, row) + column;
        for (int half = 0; half < 2; ++half) {
          s.right_scales[half] = load(p.right.scales + column + 8 * half);
          if (p.bias) s.bias[half] = load_up_to(p.bias, column + 8 * half, p.out.width, 0);
        }
        const int rows = p.out.count - row, columns = p.out.width - column;
        if (rows < kBlock || columns < kBlock)
          edge(s, rows < kBlock ? rows : kBlock, columns < kBlock ? columns : kBlock, p.beta != 0);
        else
          p.beta != 0 ? tiles<true>(s) : tiles<false>(s);
      }
}

}  // namespace

const TrainingKernels kAvx2Training = training_table(multiply);

}  // namespace zhuyi
