// What the int8 products of all instruction sets share. The rules of lanes.h hold here too.
#pragma once

#include "vector.h"

namespace zhuyi {
namespace {

inline const uint8_t* panel_at(const Product& p, int panel) { return p.panels + size_t(panel) * kPanel * p.depth; }

// Where the weights are of `panel`, or of what follows the last.
inline uintptr_t weights_from(const Product& p, int panel) {
  return reinterpret_cast<uintptr_t>(panel < p.panel_count ? panel_at(p, panel) : p.following);
}

// From eight integer sums to eight outputs.
inline void finish(const Product& p, int row, int column, Floats sums) {
  float* out = p.out + row * p.stride + column;
  const Floats y = sums * (splat(p.row_scales[row].scale) * load(p.column_scales + column)) + load(p.bias + column);
  store(out, p.finish == Finish::kAdd ? load(out) + y : p.finish == Finish::kRelu ? max(splat(0), y) : y);
}

}  // namespace
}  // namespace zhuyi
