#include "matrix.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#ifdef __linux__
#include <sys/mman.h>
#endif

#include "../kernels/select.h"

namespace zhuyi {
namespace {

float as_float(uint32_t bits) {
  float value;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

// This conversion has no branches or denormal numbers, so that compilers vectorise it.
float from_half(uint32_t half) {
  const uint32_t exponent = half & 0x7C00, sign = (half & 0x8000) << 16, tiny = exponent == 0;
  const uint32_t shift = (112 + 112 * (exponent == 0x7C00) + tiny) << 23;
  return as_float(sign | (((half & 0x7FFF) << 13) + shift)) - as_float(sign | tiny * (113 << 23));
}

}  // namespace

void QuantizedRows::resize(int count, int width) {
  count_ = count;
  width_ = width;
  values_.reserve(size_t(count) * padded(width));
  scales_.reserve(count);
  run_starts_.clear();
}

void QuantizedRows::list_runs() {
  const int depth = padded(width_);
  // Past about half, the dense kernel is faster. A few dense rows are enough to tell.
  const auto most = [&](int rows) { return size_t(rows + 1) * depth / kRun / 2; };
  Run* const runs = runs_.reserve(most(count_) + depth / kRun + stretches(depth) + 1);
  size_t listed = 0;
  run_starts_.assign(1, 0);
  for (int row = 0; row < count_; ++row) {
    const int8_t* x = values_.data() + size_t(row) * depth;
    for (int first = 0; first < depth; first += kStretch) {
      for (int k = first, end = std::min(depth, first + kStretch); k < end; k += kRun) {
        Run run{k * kPanel, 0};
        std::memcpy(&run.values, x + k, kRun);
        runs[listed] = run;
        listed += run.values != 0;
      }
      if (listed % 2) runs[listed] = {runs[listed - 1].offset, 0}, ++listed;
      run_starts_.push_back(int32_t(listed));
    }
    if (listed > most(row + 1)) return run_starts_.clear();
  }
}

void QuantizedRows::set(const Kernels& kernels, int row, const float* x) {
  scales_.data()[row] = kernels.quantize(x, width_, values_.data() + size_t(row) * padded(width_));
}

void QuantizedRows::read(int row, float* out) const {
  for (int i = 0; i < width_; ++i)
    out[i] = values_.data()[size_t(row) * padded(width_) + i] * scales_.data()[row].scale;
}

Arena::Arena(size_t size) : left_(size) {
  require(size <= size_t(1) << 40, "the weights take over a terabyte");
  constexpr size_t kHugePage = 2 << 20;
  if (size < kHugePage) {
    next_ = memory_.reserve(size);
    return;
  }
  next_ = memory_.reserve(size + kHugePage);
  next_ += -reinterpret_cast<uintptr_t>(next_) % kHugePage;
#ifdef MADV_HUGEPAGE
  madvise(next_, size, MADV_HUGEPAGE);
#endif
}

uint8_t* Arena::take(size_t size) {
  require(size <= left_, "the arena is full");
  left_ -= size;
  return std::exchange(next_, next_ + size);
}

Matrix::Matrix(int columns, int depth, std::shared_ptr<Arena> arena) : columns_(columns), depth_(depth) {
  require(columns >= 1 && columns <= 1 << 22, "a matrix has from 1 to 4,194,304 columns");
  require(depth >= 1 && depth <= 1 << 16, "a matrix has from 1 to 65,536 inputs");
  const size_t size = size_t(padded(columns)) * padded(depth);
  arena_ = arena ? std::move(arena) : std::make_shared<Arena>(size);
  weights_ = arena_->take(size);
  scales_.resize(padded(columns));
  bias_.resize(padded(columns));
}

uint8_t* Matrix::column_start(int column) const {
  return weights_ + size_t(column / kPanel) * kPanel * padded(depth_) + column % kPanel * kRun;
}

void Matrix::fill(int first, int count, const float* weights) {
  require(first >= 0 && count <= columns_ - first, "the weights do not fit the matrix");
  const Kernels& kernels = *supported_kernels().front();
  const int depth = padded(depth_);
  std::vector<int8_t> rounded(depth);
  int8_t* const values = rounded.data();
  for (int i = 0; i < count; ++i) {
    const float scale = kernels.quantize_weights(weights + size_t(i) * depth_, depth_, values).scale;
    require(std::isfinite(scale), "a weight is not a finite number");
    scales_[first + i] = scale;
    uint8_t* column = column_start(first + i);
    for (int k = 0; k < depth; k += kRun) {
      uint32_t run;
      std::memcpy(&run, values + k, kRun);
      run ^= 0x80808080;  // adds kWeightOffset to each byte
      std::memcpy(column + k * kPanel, &run, kRun);
    }
  }
}

void Matrix::load(int first, const uint8_t* bytes, size_t size, Stored type, const std::vector<float>& column_scales,
                  const std::vector<float>& input_scales) {
  const size_t depth = depth_, width = depth * (type == Stored::kFloat32 ? 4 : type == Stored::kFloat16 ? 2 : 1);
  const size_t count = size / width;
  require(size % width == 0 && count <= size_t(columns_) && (column_scales.empty() || column_scales.size() == count) &&
              (input_scales.empty() || input_scales.size() == depth),
          "the weights do not fit the matrix");
  thread_local Buffer<float> floats;
  float* const weights = floats.reserve(count * depth);
  if (type == Stored::kFloat32 && size) std::memcpy(weights, bytes, size);
  if (type == Stored::kFloat16)
    for (size_t i = 0; i < count * depth; ++i) weights[i] = from_half(bytes[2 * i] | bytes[2 * i + 1] << 8);
  if (type == Stored::kInt8) std::copy_n(reinterpret_cast<const int8_t*>(bytes), size, weights);
  for (size_t i = 0; i < count; ++i) {
    float* const column = weights + i * depth;
    if (!column_scales.empty())
      std::transform(column, column + depth, column, [scale = column_scales[i]](float x) { return x * scale; });
    for (size_t k = 0; k < input_scales.size(); ++k) column[k] *= input_scales[k];
  }
  fill(first, int(count), weights);
}

void Matrix::set_bias(int first, int count, const float* bias) {
  require(first >= 0 && count <= columns_ - first, "the bias does not fit the matrix");
  require(std::all_of(bias, bias + count, [](float b) { return std::isfinite(b); }), "a bias is not a finite number");
  std::copy(bias, bias + count, bias_.begin() + first);
}

Matrix Matrix::gathered(const std::vector<int32_t>& columns) const {
  Matrix copy(int(columns.size()), depth_);
  for (int i = 0; i < copy.columns_; ++i) {
    require(columns[i] >= 0 && columns[i] < columns_, "a token id is outside the vocabulary");
    const uint8_t* from = column_start(columns[i]);
    uint8_t* to = copy.column_start(i);
    for (int k = 0; k < padded(depth_); k += kRun) std::memcpy(to + k * kPanel, from + k * kPanel, kRun);
    copy.scales_[i] = scales_[columns[i]], copy.bias_[i] = bias_[columns[i]];
  }
  return copy;
}

void Matrix::read_column(int column, const float* factors, float* out) const {
  const uint8_t* weights = column_start(column);
  for (int k = 0; k < depth_; k += kGroup) {
    uint8_t group[kGroup];  // gathered first, so that compilers vectorise the conversion
    for (int i = 0; i < kGroup; i += kRun) std::memcpy(group + i, weights + (k + i) * kPanel, kRun);
    for (int i = 0; i < kGroup; ++i) out[k + i] = group[i] - kWeightOffset;
  }
  const float scale = scales_[column];
  for (int k = 0; k < depth_; ++k) out[k] *= scale * factors[k];
}

void Matrix::multiply(const Kernels& kernels, const QuantizedRows& rows, int first, int last, float* out, size_t stride,
                      Finish finish) const {
  const int column = first * kPanel;
  kernels.multiply({rows.values_.data(), rows.scales_.data(), rows.count_, padded(depth_), column_start(column),
                    scales_.data() + column, bias_.data() + column, last - first, out, stride, finish,
                    rows.run_starts_.empty() ? nullptr : rows.runs_.data(), rows.run_starts_.data(),
                    column_start(last * kPanel)});
}

void Matrix::multiply_row(const Kernels& kernels, const QuantizedRows& rows, int row, int first, int last, int next,
                          float* out) const {
  const int column = first * kPanel, depth = padded(depth_);
  kernels.multiply({rows.values_.data() + size_t(row) * depth, rows.scales_.data() + row, 1, depth,
                    column_start(column), scales_.data() + column, bias_.data() + column, last - first, out, 0,
                    Finish::kStore, nullptr, nullptr, column_start(next * kPanel)});
}

}  // namespace zhuyi
