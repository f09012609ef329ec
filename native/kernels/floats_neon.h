// Eight floats in two NEON registers. floats_avx2.h describes each function.
#pragma once

#include <arm_neon.h>

#include <cstdint>

namespace zhuyi {
namespace {
namespace eight {

struct Floats {
  float32x4_t low, high;
};

inline Floats splat(float x) { return {vdupq_n_f32(x), vdupq_n_f32(x)}; }
inline Floats load(const float* x) { return {vld1q_f32(x), vld1q_f32(x + 4)}; }
inline void store(float* x, Floats a) {
  vst1q_f32(x, a.low);
  vst1q_f32(x + 4, a.high);
}
inline Floats load_first(const float* x, int count, Floats fill) {
  float values[8];
  store(values, fill);
  for (int i = 0; i < count && i < 8; ++i) values[i] = x[i];
  return load(values);
}
inline Floats operator+(Floats a, Floats b) { return {vaddq_f32(a.low, b.low), vaddq_f32(a.high, b.high)}; }
inline Floats operator-(Floats a, Floats b) { return {vsubq_f32(a.low, b.low), vsubq_f32(a.high, b.high)}; }
inline Floats operator*(Floats a, Floats b) { return {vmulq_f32(a.low, b.low), vmulq_f32(a.high, b.high)}; }
inline Floats operator/(Floats a, Floats b) { return {vdivq_f32(a.low, b.low), vdivq_f32(a.high, b.high)}; }
inline Floats fused(Floats a, Floats b, Floats c) {
  return {vfmaq_f32(c.low, a.low, b.low), vfmaq_f32(c.high, a.high, b.high)};
}
inline Floats max(Floats a, Floats b) { return {vmaxq_f32(a.low, b.low), vmaxq_f32(a.high, b.high)}; }
inline Floats magnitude(Floats a) { return {vabsq_f32(a.low), vabsq_f32(a.high)}; }
inline Floats nearest(Floats a) { return {vrndnq_f32(a.low), vrndnq_f32(a.high)}; }
inline int bits_above(Floats a, Floats b) {
  const uint32x4_t low = {1, 2, 4, 8}, high = {16, 32, 64, 128};
  return vaddvq_u32(vorrq_u32(vandq_u32(vcgtq_f32(a.low, b.low), low), vandq_u32(vcgtq_f32(a.high, b.high), high)));
}

inline Floats power_of_two(Floats n) {
  auto half = [](float32x4_t x) {
    return vreinterpretq_f32_s32(vshlq_n_s32(vaddq_s32(vcvtq_s32_f32(x), vdupq_n_s32(127)), 23));
  };
  return {half(n.low), half(n.high)};
}

inline Floats widen(const uint16_t* x) {
  const uint16x8_t halves = vld1q_u16(x);
  return {vreinterpretq_f32_u32(vshll_n_u16(vget_low_u16(halves), 16)),
          vreinterpretq_f32_u32(vshll_high_n_u16(halves, 16))};
}

inline Floats widen(const int8_t* x) {
  const int16x8_t words = vmovl_s8(vld1_s8(x));
  return {vcvtq_f32_s32(vmovl_s16(vget_low_s16(words))), vcvtq_f32_s32(vmovl_high_s16(words))};
}

inline void store_bytes(int8_t* out, Floats low, Floats high) {
  auto eight = [](Floats x) {
    return vmovn_s16(vcombine_s16(vmovn_s32(vcvtq_s32_f32(x.low)), vmovn_s32(vcvtq_s32_f32(x.high))));
  };
  vst1q_s8(out, vcombine_s8(eight(low), eight(high)));
}

inline float32x4_t add_halves(Floats a) { return vaddq_f32(a.low, a.high); }
inline float total(Floats a) { return vaddvq_f32(add_halves(a)); }
inline float largest(Floats a) { return vmaxvq_f32(vmaxq_f32(a.low, a.high)); }

inline Floats lane_sums(Floats a, Floats b) {
  const float32x4_t sums = vpaddq_f32(add_halves(a), add_halves(b));
  return {sums, sums};
}

inline Floats totals(const Floats* x) {
  auto four = [](const Floats* x) {
    return vpaddq_f32(vpaddq_f32(add_halves(x[0]), add_halves(x[1])), vpaddq_f32(add_halves(x[2]), add_halves(x[3])));
  };
  return {four(x), four(x + 4)};
}

}  // namespace eight
}  // namespace
}  // namespace zhuyi
