// Training kernels for AMX. Every product is in bfloat16, which needs no scales, so that rounding is one pass.
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wuninitialized"  // GCC 12 says so of its own intrinsics
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include "../kernels/floats_avx2.h"
#include "softmax.h"

namespace zhuyi {
namespace {

// A side is stored in blocks of 32 vectors. For each step of 32 values, a block has two tiles of 16 lines.
constexpr int kSide = 32, kStepLines = 32;
constexpr int kMostSteps = 16;     // taken at once, so that a block of the left side stays in the first-level cache
constexpr int kCachedSteps = 256;  // of the right side's blocks, in the second

using Lines = __m512i[16];

inline int smaller(int a, int b) { return a < b ? a : b; }
inline int wholes(int n) { return (n + kSide - 1) / kSide; }
inline __mmask16 first_lanes(int n) { return n >= 16 ? 0xFFFF : n <= 0 ? 0 : (1 << n) - 1; }

// Sixteen values, with zeros outside the matrix.
template <bool Inside>
inline __m512 values_at(const Rows& x, int row, int column) {
  const float* values = x.data + row * x.stride + column;
  if (Inside) return _mm512_loadu_ps(values);
  return _mm512_maskz_loadu_ps(first_lanes(row < x.count ? x.width - column : 0), values);
}

// Each line is a row's 32 values.
template <bool Inside>
inline void by_vector(const Rows& x, int row, int column, Lines& lines) {
#pragma GCC unroll 16
  for (int i = 0; i < 16; ++i)
    lines[i] =
        __m512i(_mm512_cvtne2ps_pbh(values_at<Inside>(x, row + i, column + 16), values_at<Inside>(x, row + i, column)));
}

// Each line is two values from each of 16 columns.
template <bool Inside>
inline void by_pair(const Rows& x, int row, int column, Lines& lines) {
  const __m512i lanes = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  const __m512i in_turn = _mm512_add_epi32(_mm512_mullo_epi32(lanes, _mm512_set1_epi32(0x10001)),  // i, then 16 + i
                                           _mm512_set1_epi32(16 << 16));
#pragma GCC unroll 16
  for (int i = 0; i < 16; ++i)
    lines[i] = _mm512_permutexvar_epi16(in_turn,
                                        __m512i(_mm512_cvtne2ps_pbh(values_at<Inside>(x, row + 2 * i + 1, column),
                                                                    values_at<Inside>(x, row + 2 * i, column))));
}

// Transposes a tile, from either of those two layouts to the other.
inline void transpose(Lines& x) {
  Lines y;
#pragma GCC unroll 8
  for (int i = 0; i < 16; i += 2)
    y[i] = _mm512_unpacklo_epi32(x[i], x[i + 1]), y[i + 1] = _mm512_unpackhi_epi32(x[i], x[i + 1]);
#pragma GCC unroll 8
  for (int i = 0; i < 8; ++i) {
    const int from = i / 2 * 4 + i % 2;
    x[2 * i] = _mm512_unpacklo_epi64(y[from], y[from + 2]), x[2 * i + 1] = _mm512_unpackhi_epi64(y[from], y[from + 2]);
  }
#pragma GCC unroll 8
  for (int i = 0; i < 8; ++i) {
    const int at = i / 4 * 8 + i % 4;
    y[at] = _mm512_shuffle_i32x4(x[at], x[at + 4], 0x88), y[at + 4] = _mm512_shuffle_i32x4(x[at], x[at + 4], 0xDD);
  }
#pragma GCC unroll 8
  for (int i = 0; i < 8; ++i)
    x[i] = _mm512_shuffle_i32x4(y[i], y[i + 8], 0x88), x[i + 8] = _mm512_shuffle_i32x4(y[i], y[i + 8], 0xDD);
}

template <bool ByColumn, bool Left, bool Inside>
[[gnu::flatten]] inline void round_square(const Rows& x, int row, int column, __m512i* out) {
  for (int half = 0; half < kSide; half += 16) {
    Lines lines;
    ByColumn ? by_pair<Inside>(x, row, column + half, lines) : by_vector<Inside>(x, row + half, column, lines);
    if (ByColumn == Left) transpose(lines);
#pragma GCC unroll 16
    for (int i = 0; i < 16; ++i) _mm512_store_si512(out + half + i, lines[i]);
  }
}

// AMX takes its left side by vector, and its right side by pair.
template <bool ByColumn, bool Left>
[[gnu::noinline]] void round_side(const Factor& f, size_t steps) {
  const Rows x = f.stored;
  for (int row = 0; row < x.count; row += kSide)
    for (int column = 0; column < x.width; column += kSide) {
      __m512i* out = reinterpret_cast<__m512i*>(f.rounded) + (ByColumn ? column * steps + row : row * steps + column);
      row + kSide <= x.count && column + kSide <= x.width ? round_square<ByColumn, Left, true>(x, row, column, out)
                                                          : round_square<ByColumn, Left, false>(x, row, column, out);
    }
}

// The compiler does not know which memory the tile instructions read and write.
inline void settle_memory() { asm volatile("" ::: "memory"); }

// Eight tiles of 16 lines of 64 bytes. Released afterwards, since the system must save them while they are in use.
struct TilesInUse {
  TilesInUse() {
    struct Layout {
      uint8_t palette, reserved[15];
      uint16_t bytes[16];
      uint8_t lines[16];
    };
    static const Layout layout = {1, {}, {64, 64, 64, 64, 64, 64, 64, 64}, {16, 16, 16, 16, 16, 16, 16, 16}};
    settle_memory();
    _tile_loadconfig(&layout);
  }
  ~TilesInUse() { _tile_release(); }
};

using Sums = float[kSide][kSide];

// The sums are in tiles 0 to 3, two by two.
inline void add_up(const __m512i* left, const __m512i* right, int steps, Sums& sums) {
  _tile_zero(0);
  _tile_zero(1);
  _tile_zero(2);
  _tile_zero(3);
  for (; steps; --steps, left += kStepLines, right += kStepLines) {
    _tile_loadd(4, left, 64);
    _tile_stream_loadd(6, right, 64);
    _tile_dpbf16ps(0, 4, 6);
    _tile_stream_loadd(7, right + 16, 64);
    _tile_dpbf16ps(1, 4, 7);
    _tile_loadd(5, left + 16, 64);
    _tile_dpbf16ps(2, 5, 6);
    _tile_dpbf16ps(3, 5, 7);
  }
  settle_memory();
  _tile_stored(0, &sums[0][0], sizeof sums[0]);
  _tile_stored(1, &sums[0][16], sizeof sums[0]);
  _tile_stored(2, &sums[16][0], sizeof sums[0]);
  _tile_stored(3, &sums[16][16], sizeof sums[0]);
  settle_memory();
}

inline void finish(const Sums& sums, const Rows& out, const float* bias, float beta, float floor) {
  const __mmask16 lanes[2] = {first_lanes(out.width), first_lanes(out.width - 16)};
  const __m512 biases[2] = {_mm512_maskz_loadu_ps(bias ? lanes[0] : 0, bias),
                            _mm512_maskz_loadu_ps(bias ? lanes[1] : 0, bias ? bias + 16 : bias)};
  for (int r = 0; r < out.count; ++r)
#pragma GCC unroll 2
    for (int half = 0; half < 2; ++half) {
      float* values = row_of(out, r) + 16 * half;
      __m512 y = _mm512_add_ps(_mm512_load_ps(sums[r] + 16 * half), biases[half]);
      if (beta != 0) y = _mm512_fmadd_ps(_mm512_maskz_loadu_ps(lanes[half], values), _mm512_set1_ps(beta), y);
      _mm512_mask_storeu_ps(values, lanes[half], _mm512_max_ps(_mm512_set1_ps(floor), y));
    }
}

void multiply(const RoundedProduct& given) {
  const RoundedProduct p = given;
  const int steps = wholes(p.left.by_column ? p.left.stored.count : p.left.stored.width);
  p.left.by_column ? round_side<true, true>(p.left, steps) : round_side<false, true>(p.left, steps);
  p.right.by_column ? round_side<true, false>(p.right, steps) : round_side<false, false>(p.right, steps);
  const auto *left = reinterpret_cast<__m512i*>(p.left.rounded), *right = reinterpret_cast<__m512i*>(p.right.rounded);
  const TilesInUse tiles;
  alignas(64) Sums sums;
  for (int step = 0; step < steps; step += kMostSteps) {
    const int count = smaller(kMostSteps, steps - step), reach = kCachedSteps / count * kSide;
    const float beta = step ? 1 : p.beta, floor = p.relu && step + count == steps ? 0 : -INFINITY;
    for (int first = 0; first < p.out.width; first += reach)
      for (int row = 0; row < p.out.count; row += kSide)
        for (int column = first; column < first + reach && column < p.out.width; column += kSide) {
          const Rows out = {row_of(p.out, row) + column, smaller(kSide, p.out.count - row),
                            smaller(kSide, p.out.width - column), p.out.stride};
          for (int r = 0; r < out.count; ++r) {
            ZHUYI_PREFETCH(row_of(out, r) + 15, 1);
            ZHUYI_PREFETCH(row_of(out, r) + 31, 1);
          }
          add_up(left + size_t(row) * steps + step * kStepLines, right + size_t(column) * steps + step * kStepLines,
                 count, sums);
          finish(sums, out, p.bias && !step ? p.bias + column : nullptr, beta, floor);
        }
  }
}

}  // namespace

const TrainingKernels kAmxTraining = training_table("amx", multiply, nullptr);

}  // namespace zhuyi
