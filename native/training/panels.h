// Rounding one side of a product to integers, in panels: sixteen vectors, with 32 bits of each in turn.
#pragma once

#include "../kernels/floats_avx2.h"
#include "rows.h"

namespace zhuyi {
namespace {

constexpr int kBlock = 16;

inline int blocks(int n) { return (n + kBlock - 1) / kBlock * kBlock; }
inline __m256i* as_vector(int16_t* x) { return reinterpret_cast<__m256i*>(x); }
inline __m256i rounded(Floats x) { return _mm256_cvtps_epi32(x.v); }

// Takes the larger of the magnitudes. Compared as integers, a NaN is the largest.
inline Floats larger(Floats x, Floats so_far) {
  return {_mm256_castsi256_ps(_mm256_max_epi32(_mm256_castps_si256(magnitude(x).v), _mm256_castps_si256(so_far.v)))};
}

inline float largest_or_nan(Floats x) { return largest(x) + 0 * total(x); }

// Each kind of integer measures a vector to find its scale: a row at a time, or sixteen columns over kReach rows.
// This is for those that can take its values in any order.
template <class Integer>
struct InAnyOrder {
  static constexpr int kReach = 8;

  static float measure_row(const float* x, int n) {
    Floats low = splat(0), high = splat(0);
    each<16>(n, [&](int i, int end) {
      low = Integer::measure(load_up_to(x, i, end, 0), low);
      high = Integer::measure(load_up_to(x, i + 8, end, 0), high);
    });
    return Integer::measure_of(low, high);
  }

  static void measure_columns(const Rows& x, Floats& low, Floats& high) {
    for (int k = 0; k < x.count; ++k) {
      low = Integer::measure(load_up_to(row_of(x, k), 0, x.width, 0), low);
      high = Integer::measure(load_up_to(row_of(x, k), 8, x.width, 0), high);
    }
  }
};

// Each vector is scaled to a length of 32,000. By the Cauchy-Schwarz inequality no sum then passes 2^30,
// and the rounding costs about as much precision as float16 would.
struct Int16 : InAnyOrder<Int16> {
  static constexpr int kRun = 2;  // values in 32 bits

  static Floats measure(Floats x, Floats so_far) { return fused(x, x, so_far); }
  static float measure_of(Floats low, Floats high) { return total(low + high); }
  // The scale is not finite if a value was not, and then neither is the product.
  static float scale_for(float squares) { return sqrtf(squares + 1e-30f) / 32000; }
  static __m256i end_to_end(const __m256i* x) { return _mm256_permute4x64_epi64(_mm256_packs_epi32(x[0], x[1]), 0xD8); }
  static __m256i in_turn(const __m256i* x) { return _mm256_blend_epi16(x[0], _mm256_slli_epi32(x[1], 16), 0xAA); }
};

// The instructions need one side unsigned, so the right side has an offset.
template <int Offset>
struct Bytes {
  static constexpr int kRun = 4;

  static __m256i bytes(const __m256i* x) {
    const __m256i packed = _mm256_packs_epi16(_mm256_packs_epi32(x[0], x[1]), _mm256_packs_epi32(x[2], x[3]));
    return Offset ? _mm256_add_epi8(packed, _mm256_set1_epi8(char(Offset))) : packed;
  }
  static __m256i end_to_end(const __m256i* x) {
    return _mm256_permutevar8x32_epi32(bytes(x), _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
  }
  static __m256i in_turn(const __m256i* x) {
    const __m128i order = _mm_setr_epi8(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    return _mm256_shuffle_epi8(bytes(x), _mm256_broadcastsi128_si256(order));
  }
};

// For VNNI, which adds in 32 bits. Each vector's largest value becomes 127.
template <int Offset>
struct Int8 : Bytes<Offset>, InAnyOrder<Int8<Offset>> {
  static Floats measure(Floats x, Floats so_far) { return larger(x, so_far); }
  static float measure_of(Floats low, Floats high) { return largest_or_nan(larger(low, high)); }
  static float scale_for(float most) { return (most + 1e-30f) / 127; }
};

// Without VNNI, bytes are multiplied into two sums of 16 bits: one for the first half of each run, and one for the
// second. Widening those costs as much as multiplying, so it is done once in a stretch of 64 values.
//
// No value passes 90, so a pair of products cannot saturate even with the offset. The 32 values of a stretch that
// share a sum have a length of at most 178, or 181 once rounded, so that sum fits. It may wrap around on the way.
constexpr int kStretch = 64, kNarrowMost = 90;

template <int Offset>
struct NarrowInt8 : Bytes<Offset> {
  static constexpr int kReach = kStretch;
  static constexpr float kLength = 178, kPeakWeight = kLength * kLength / (kNarrowMost * kNarrowMost);

  static Floats limiting(Floats squares, Floats peak) { return larger(squares, peak * peak * splat(kPeakWeight)); }
  static float scale_for(float squares) { return sqrtf(squares + 1e-30f) / kLength; }

  static float measure_row(const float* x, int n) {
    Floats most = splat(0), peak = splat(0);
    each<kStretch>(n, [&](int first, int last) {
      Floats low = splat(0), high = splat(0);
      each<16>(last - first, [&](int i, int end) {
        const Floats a = load_up_to(x + first, i, end, 0), b = load_up_to(x + first, i + 8, end, 0);
        low = fused(a, a, low), high = fused(b, b, high);
        peak = max(peak, max(magnitude(a), magnitude(b)));
      });
      most = larger(lane_sums(low + high, low + high), most);
    });
    return largest_or_nan(limiting(most, peak));
  }

  static void measure_columns(const Rows& x, Floats& low, Floats& high) {
    Floats squares[2][2] = {{splat(0), splat(0)}, {splat(0), splat(0)}}, peaks[2] = {splat(0), splat(0)};
    each<4>(x.count, [&](int k, int last) {
#pragma GCC unroll 4
      for (int j = 0; j < 4; ++j)
#pragma GCC unroll 2
        for (int half = 0; half < 2; ++half) {
          const Floats value = j < last - k ? load_up_to(row_of(x, k + j), 8 * half, x.width, 0) : splat(0);
          squares[half][j / 2] = fused(value, value, squares[half][j / 2]);
          peaks[half] = max(peaks[half], magnitude(value));
        }
    });
    low = larger(limiting(larger(squares[0][0], magnitude(squares[0][1])), peaks[0]), low);
    high = larger(limiting(larger(squares[1][0], magnitude(squares[1][1])), peaks[1]), high);
  }
};

// The room for a vector of `length` values, counted in 16 bits.
template <class Integer>
inline int depth_for(int length) {
  return blocks((2 * length + Integer::kRun - 1) / Integer::kRun);
}

template <class Integer>
inline float round_row(const float* x, int n, int16_t* out) {
  const float scale = Integer::scale_for(Integer::measure_row(x, n));
  const Floats factor = splat(1 / scale);
  each<8 * Integer::kRun>(n, [&](int i, int end) {
    __m256i whole[Integer::kRun];
    for (int j = 0; j < Integer::kRun; ++j) whole[j] = rounded(load_up_to(x + i, 8 * j, end - i, 0) * factor);
    _mm256_store_si256(as_vector(out), Integer::end_to_end(whole));
    out += 16;
  });
  return scale;
}

// Four runs from each of eight rows become eight runs in each of four lines of a panel.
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

template <class Integer>
[[gnu::noinline, gnu::flatten]] void panels_from_rows(const Factor& f) {
  const Rows x = f.stored;
  const int depth = depth_for<Integer>(x.width);
  int16_t* spare = f.rounded + size_t(blocks(x.count)) * depth;
  for (int first = 0; first < x.count; first += kBlock) {
    for (int i = 0; i < kBlock; ++i)
      f.scales[first + i] =
          round_row<Integer>(row_of(x, first + i < x.count ? first + i : first), x.width, spare + size_t(i) * depth);
    int16_t* panel = f.rounded + size_t(first) * depth;
    for (int k = 0; k < depth; k += 8) {
      turn(spare + k, depth, panel + k * kBlock);
      turn(spare + size_t(8) * depth + k, depth, panel + k * kBlock + kBlock);
    }
  }
}

template <class Integer>
[[gnu::noinline, gnu::flatten]] void panels_from_columns(const Factor& f) {
  constexpr int kRun = Integer::kRun;
  const Rows x = f.stored;
  const int depth = depth_for<Integer>(x.count);
  float* const scales = f.scales;
  memset(scales, 0, blocks(x.width) * sizeof(float));
  for (int first = 0; first < x.count; first += Integer::kReach) {
    const int count = x.count - first < Integer::kReach ? x.count - first : Integer::kReach;
    each<16>(x.width, [&](int i, int end) {
      Floats low = load(scales + i), high = load(scales + i + 8);
      Integer::measure_columns({row_of(x, first) + i, count, end - i, x.stride}, low, high);
      store(scales + i, low);
      store(scales + i + 8, high);
    });
  }
  for (int i = 0; i < blocks(x.width); ++i) scales[i] = Integer::scale_for(scales[i]);
  int16_t* const panels = f.rounded;
  for (int first = 0; first < x.count; first += 16)
    each<16>(x.width, [&](int i, int end) {
      int16_t* line = panels + size_t(i) * depth + first / kRun * 2 * kBlock;
      const Floats pair[2] = {splat(1) / load(scales + i), splat(1) / load(scales + i + 8)};
      each<kRun>(x.count - first < 16 ? x.count - first : 16, [&](int k, int last) {
        const float* values = row_of(x, first + k) + i;
#pragma GCC unroll 2
        for (int half = 0; half < 2; ++half) {
          __m256i whole[kRun];
#pragma GCC unroll 4
          for (int j = 0; j < kRun; ++j)
            whole[j] =
                rounded(j < last - k ? load_up_to(values + j * x.stride, 8 * half, end - i, 0) * pair[half] : splat(0));
          _mm256_store_si256(as_vector(line) + half, Integer::in_turn(whole));
        }
        line += 2 * kBlock;
      });
    });
}

template <class Integer>
inline void make_panels(const Factor& f) {
  f.by_column ? panels_from_columns<Integer>(f) : panels_from_rows<Integer>(f);
}

}  // namespace
}  // namespace zhuyi
