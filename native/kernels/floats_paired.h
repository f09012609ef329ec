// Sixteen floats as two vectors of eight, which the including file defines: what vector.h builds on.
#pragma once

namespace zhuyi {
namespace {

constexpr int kSumsInRegisters = 4;  // vectors

struct Floats {
  eight::Floats low, high;
};

inline Floats splat(float x) { return {eight::splat(x), eight::splat(x)}; }
inline Floats load(const float* x) { return {eight::load(x), eight::load(x + 8)}; }
inline Floats load_first(const float* x, int count, Floats fill) {
  return {load_first(x, count, fill.low), load_first(x + 8, count - 8, fill.high)};
}
inline void store(float* x, Floats a) { store(x, a.low), store(x + 8, a.high); }
inline Floats operator+(Floats a, Floats b) { return {a.low + b.low, a.high + b.high}; }
inline Floats operator-(Floats a, Floats b) { return {a.low - b.low, a.high - b.high}; }
inline Floats operator*(Floats a, Floats b) { return {a.low * b.low, a.high * b.high}; }
inline Floats operator/(Floats a, Floats b) { return {a.low / b.low, a.high / b.high}; }
inline Floats fused(Floats a, Floats b, Floats c) {
  return {fused(a.low, b.low, c.low), fused(a.high, b.high, c.high)};
}
inline Floats max(Floats a, Floats b) { return {max(a.low, b.low), max(a.high, b.high)}; }
inline Floats magnitude(Floats a) { return {magnitude(a.low), magnitude(a.high)}; }
inline Floats nearest(Floats a) { return {nearest(a.low), nearest(a.high)}; }
inline int bits_above(Floats a, Floats b) { return bits_above(a.low, b.low) | bits_above(a.high, b.high) << 8; }
inline Floats power_of_two(Floats n) { return {power_of_two(n.low), power_of_two(n.high)}; }
inline Floats widen(const uint16_t* x) { return {eight::widen(x), eight::widen(x + 8)}; }
inline Floats widen(const int8_t* x) { return {eight::widen(x), eight::widen(x + 8)}; }
inline void store_bytes(int8_t* out, Floats a) { store_bytes(out, a.low, a.high); }

inline eight::Floats folded(Floats a) { return a.low + a.high; }
inline float total(Floats a) { return total(folded(a)); }
inline float largest(Floats a) { return largest(max(a.low, a.high)); }

// Each vector is a group of kernels.h. Returns the sums of their eight lanes, each twice.
inline Floats lane_sums(Floats a, Floats b, Floats c, Floats d) {
  return {lane_sums(folded(a), folded(b)), lane_sums(folded(c), folded(d))};
}

}  // namespace
}  // namespace zhuyi
