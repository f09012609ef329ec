// Kernels for 64-bit Arm with the dot-product extension.
#include "floats_neon.h"
#include "floats_paired.h"
#include "tiles.h"

namespace zhuyi {
namespace {

// The run numbered `Lane` of each row's group, times a panel's 64 bytes for that run.
template <int Rows, int Lane>
inline void add_run(int32x4_t (&sums)[Rows][4], const uint8_t* weights, const int8x16_t (&groups)[Rows]) {
#pragma GCC unroll 4
  for (int c = 0; c < 4; ++c) {
    // Arm multiplies signed by signed, so kWeightOffset comes off the weights.
    const uint8x16_t packed = vld1q_u8(weights + Lane * kRun * kPanel + 16 * c);
    const int8x16_t columns = vreinterpretq_s8_u8(veorq_u8(packed, vdupq_n_u8(kWeightOffset)));
#pragma GCC unroll 4
    for (int r = 0; r < Rows; ++r) sums[r][c] = vdotq_laneq_s32(sums[r][c], columns, groups[r], Lane);
  }
  if constexpr (Lane < 3) add_run<Rows, Lane + 1>(sums, weights, groups);
}

template <int Rows>
void tile(const Product& p, int row, int panel) {
  int32x4_t sums[Rows][4] = {};
  for (int k = 0; k < p.depth; k += kGroup) {
    int8x16_t groups[Rows];
    for (int r = 0; r < Rows; ++r) groups[r] = vld1q_s8(p.rows + size_t(row + r) * p.depth + k);
    add_run<Rows, 0>(sums, panel_at(p, panel) + k * kPanel, groups);
  }
#pragma GCC unroll 4
  for (int r = 0; r < Rows; ++r) {
    const auto quarter = [&](int c) { return vcvtq_f32_s32(sums[r][c]); };
    finish(p, row + r, panel, {{quarter(0), quarter(1)}, {quarter(2), quarter(3)}});
  }
}

void multiply(const Product& p) {
  for (int panel = 0; panel < p.panel_count; ++panel)
    in_tiles<4>(p.row_count, [&](auto rows, int row) { tile<decltype(rows)::value>(p, row, panel); });
}

}  // namespace

const Kernels kNeonKernels = vector_kernels("neon-dotprod", multiply);

}  // namespace zhuyi
