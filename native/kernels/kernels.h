// The arithmetic of the engine: one table of kernels for each instruction set.
//
// Every kernel treats a row the same whatever rows lie beside it. That is what makes a
// translation independent of its batch and of the number of threads.
#pragma once

#include <cstddef>
#include <cstdint>

namespace zhuyi {

// Weights are packed in panels of 16 output columns. A panel holds, for each run of 4 inputs,
// 16 columns of 4 bytes. A byte is the int8 weight plus 128.
constexpr int kPanel = 16;
constexpr int kRun = 4;
constexpr int kWeightOffset = 128;

// AVX2 multiplies bytes into 16-bit sums, and widening those costs as much as multiplying. So it
// widens once for each group of 16 inputs. In a group, inputs 0, 1, 4, 5, 8, 9, 12 and 13 share one
// sum and the others a second. `quantize` scales a row so that neither the positive nor the negative
// inputs of such a lane add up to more than 124, or 128 once rounded: 255 * 128 fits in 16 bits.
constexpr int kGroup = 16;
constexpr float kLaneLimit = 124.0f;

// Rows of floats and of bytes are stored at this width.
static constexpr int padded(int n) { return (n + 15) / 16 * 16; }

struct RowScale {
  float scale;  // NaN if the row held a value that is not finite
  int32_t sum;  // of the quantised values, to take kWeightOffset out again
};

// With kMaxima, a block of 16 panels gives one panel of outputs: the largest in each of its 16 places.
enum class Finish { kStore, kRelu, kAdd, kMaxima };

// Four inputs of a row that are not all zero.
struct Run {
  int32_t offset;  // of their weights in a panel
  int32_t values;
};

// A row's runs are listed in stretches of this many inputs. Each list has an even length.
constexpr int kStretch = 512;
static constexpr int stretches(int depth) { return (depth + kStretch - 1) / kStretch; }

// out = finish(rows * weights + bias)
struct Product {
  const int8_t* rows;  // [row_count, depth]
  const RowScale* row_scales;
  int row_count;
  int depth;  // a multiple of kGroup
  const uint8_t* panels;
  const float* column_scales;
  const float* bias;
  int panel_count;
  float* out;  // [row_count, stride]
  size_t stride;
  Finish finish;
  // Null, or the same rows again as lists of runs, for a kernel that can skip zeros.
  const Run* runs;
  const int32_t* run_starts;  // [row_count * stretches(depth) + 1]
  const uint8_t* following;   // the weights that will be needed after these
};

struct Normalization {
  const float* gain;
  const float* bias;  // null for RMS norm, which does not subtract the mean either
  int size;
  float epsilon;
};

struct Heads {
  int count, d_k, d_v;
};

// Added to the score of each head and position: at[head * stride + position]. Null for none.
struct Bias {
  const float* at;
  size_t stride;
};

// Equation 1 for one query and all heads, over the output so far.
struct PastAttention {
  Heads heads;
  const float* query;              // [heads, d_k]
  const uint16_t* const* entries;  // for each position, bfloat16 keys [heads, d_k] then values
  size_t offset;                   // added to each entry
  int count;
  Bias bias;
  float* scratch;  // [heads, padded(count)]
  float* out;      // [heads, d_v]
};

// One layer's keys and values of a whole source sentence as int8, in the order that attention reads them. The range of
// each feature over the sentence maps to [-127, 127]. The middle of a key's range is dropped: no softmax depends on it.
struct PackedSource {
  Heads heads;
  int count;
  float* key_scales;     // [heads, d_k], divided by the root of d_k
  float* value_scales;   // [heads, d_v]
  float* value_middles;  // [heads, d_v]
  int8_t* keys;          // [heads, d_k, count]
  int8_t* values;        // [heads, count, d_v], and then 16 bytes that may be read
};

// Returns the bytes that a PackedSource takes, in whole cache lines.
static constexpr size_t packed_size(Heads heads, int count) {
  const size_t floats = heads.d_k + 2 * heads.d_v, bytes = size_t(count) * (heads.d_k + heads.d_v);
  return (heads.count * (floats * sizeof(float) + bytes) + 16 + 63) / 64 * 64;
}

static inline PackedSource packed_at(void* memory, Heads heads, int count) {
  const size_t keys = size_t(heads.count) * heads.d_k, values = size_t(heads.count) * heads.d_v;
  float* const scales = static_cast<float*>(memory);
  int8_t* const bytes = reinterpret_cast<int8_t*>(scales + keys + 2 * values);
  return {heads, count, scales, scales + keys, scales + keys + values, bytes, bytes + keys * count};
}

constexpr int kQueriesAtOnce = 4;

// Returns the floats of scratch memory that are enough for either kind of attention.
static constexpr size_t attention_scratch(Heads heads, int count) {
  return size_t(kQueriesAtOnce) * heads.count * (padded(heads.d_k) + padded(count));
}

// Equation 1 for some queries and all heads, over one source.
struct SourceAttention {
  PackedSource source;
  int rows;
  const float* queries;  // [rows, query_stride], with [heads, d_k] in each
  size_t query_stride;
  Bias bias;  // of the first row; each later row is one position further, so its bias starts one earlier
  float* scratch;
  float* out;  // [rows, out_stride], with [heads, d_v] in each
  size_t out_stride;
  float* weights;  // null, or [rows, count]: the mean of the heads' weights is added to it
};

struct ExpSum {
  float max;
  float sum;  // of exp(x - max)
};

struct Kernels {
  const char* name;
  // Both write padded(n) bytes. Weights use the whole range of int8.
  RowScale (*quantize)(const float* x, int n, int8_t* out);
  RowScale (*quantize_weights)(const float* x, int n, int8_t* out);
  void (*multiply)(const Product& product);
  void (*normalize)(const float* x, const Normalization& norm, float* out);
  void (*to_bfloat16)(const float* x, int n, uint16_t* out);
  void (*attend_to_past)(const PastAttention& attention);
  // Packs `count` rows, `stride` apart, that hold keys [heads, d_k] and then values [heads, d_v].
  void (*pack_source)(const float* rows, size_t stride, const PackedSource& source);
  void (*attend_to_source)(const SourceAttention& attention);
  void (*swish)(float* x, int n);
  void (*gelu_tanh)(float* x, int n);
  float (*maximum)(const float* x, int n);
  ExpSum (*exp_sum)(const float* x, int n);
  // Returns the first index from `first` on whose value exceeds `threshold`, or n.
  int (*find_above)(const float* x, int first, int n, float threshold);
  // Lists all such indices, and counts them. `out` has room for padded(n).
  int (*list_above)(const float* x, int n, float threshold, int32_t* out);
};

extern const Kernels kPlainKernels;
extern const Kernels kAvx2Kernels;
extern const Kernels kAvx512BwKernels;
extern const Kernels kAvx512Kernels;
extern const Kernels kNeonKernels;

}  // namespace zhuyi
