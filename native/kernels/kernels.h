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

enum class Finish { kStore, kRelu, kAdd };

// Four inputs of a row that are not all zero.
struct Run {
  int32_t offset;  // of their weights in a panel
  int32_t values;
};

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
  const int32_t* run_starts;  // [row_count + 1]
  const uint8_t* following;   // the weights that will be needed after these
};

struct Normalization {
  const float* gain;
  const float* bias;  // null for RMS norm, which does not subtract the mean either
  int size;
  float epsilon;
};

// Equation 1 for one query and all heads.
struct Attention {
  const float* query;              // [heads, d_k]
  const uint16_t* const* entries;  // for each position, bfloat16 keys [heads, d_k] then values
  size_t offset;                   // added to each entry
  int count;
  int heads, d_k, d_v;
  const float* bias;  // null, or bias[head * bias_stride + position]
  size_t bias_stride;
  float* scores;  // scratch, [heads, padded(count)]
  float* out;     // [heads, d_v]
  // Null, or [count]: the mean of the heads' weights is added to it.
  float* weights = nullptr;
  bool cold = false;  // a hint that the entries are not in the CPU's cache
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
  void (*attend)(const Attention& attention);
  void (*swish)(float* x, int n);
  void (*gelu_tanh)(float* x, int n);
  ExpSum (*exp_sum)(const float* x, int n);
  // Returns the first index from `first` on whose value exceeds `threshold`, or n.
  int (*find_above)(const float* x, int first, int n, float threshold);
  // Lists all such indices, and counts them. `out` has room for padded(n), and the threshold is above -1e38.
  int (*list_above)(const float* x, int n, float threshold, int32_t* out);
  // Takes the maximum of each column, over `rows` rows of kPanel values each.
  void (*column_maxima)(const float* x, int rows, float* out);
};

extern const Kernels kPlainKernels;
extern const Kernels kAvx2Kernels;
extern const Kernels kAvx512BwKernels;
extern const Kernels kAvx512Kernels;
extern const Kernels kNeonKernels;

}  // namespace zhuyi
