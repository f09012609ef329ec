// What the int8 products of all instruction sets share. The rules of lanes.h hold here too.
#pragma once

#include "vector.h"

namespace zhuyi {
namespace {

// Fewer sparse rows than this need too few of the weights for it to pay to fetch them all ahead.
constexpr int kFewRows = 8;

inline const uint8_t* panel_at(const Product& p, int panel) { return p.panels + size_t(panel) * kPanel * p.depth; }

// Where the weights are of `panel`, or of what follows the last.
inline uintptr_t weights_from(const Product& p, int panel) {
  return reinterpret_cast<uintptr_t>(panel < p.panel_count ? panel_at(p, panel) : p.following);
}

// From one row's integer sums in `Panels` panels, which must lie in one block, to its outputs.
template <Finish How, int Panels>
inline void finish(const Product& p, int row, int panel, const Floats (&sums)[Panels]) {
  float* const out = p.out + row * p.stride + (How == Finish::kMaxima ? panel / kPanel : panel) * kPanel;
  const Floats row_scale = splat(p.row_scales[row].scale);
  Floats most = How == Finish::kMaxima && panel % kPanel ? load(out) : splat(kLowest);
#pragma GCC unroll 4
  for (int c = 0; c < Panels; ++c) {
    const int column = (panel + c) * kPanel;
    const Floats y = sums[c] * (row_scale * load(p.column_scales + column)) + load(p.bias + column);
    if (How == Finish::kStore) store(out + c * kPanel, y);
    if (How == Finish::kRelu) store(out + c * kPanel, max(splat(0), y));
    if (How == Finish::kAdd) store(out + c * kPanel, load(out + c * kPanel) + y);
    if (How == Finish::kMaxima) most = max(most, y);
  }
  if (How == Finish::kMaxima) store(out, most);
}

template <Finish How>
struct Finishing {
  static constexpr Finish value = How;
};

// Calls body(Finishing<how>), so that a loop need not ask at each turn.
template <class Body>
inline void with_finish(Finish how, const Body& body) {
  if (how == Finish::kStore) return body(Finishing<Finish::kStore>());
  if (how == Finish::kRelu) return body(Finishing<Finish::kRelu>());
  if (how == Finish::kAdd) return body(Finishing<Finish::kAdd>());
  body(Finishing<Finish::kMaxima>());
}

inline void finish(const Product& p, int row, int panel, Floats sums) {
  const Floats one[] = {sums};
  with_finish(p.finish, [&](auto how) { finish<decltype(how)::value>(p, row, panel, one); });
}

}  // namespace
}  // namespace zhuyi
