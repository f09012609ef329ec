// A linear layer's weights as int8, packed once in the order that the kernels read them.
#pragma once

#include <vector>

#include "../kernels/kernels.h"
#include "support.h"

namespace zhuyi {

// Rows of activations, each quantised on its own.
class QuantizedRows {
 public:
  void resize(int count, int width);
  void set(const Kernels& kernels, int row, const float* x);
  // After a ReLU most inputs can be zero. If so, this lists the rest; products stay the same.
  void list_runs();
  int count() const { return count_; }
  void read(int row, float* out) const;

 private:
  friend class Matrix;
  int count_ = 0, width_ = 0;
  Buffer<int8_t> values_;
  Buffer<RowScale> scales_;
  Buffer<Run> runs_;
  std::vector<int32_t> run_starts_;  // empty unless the runs are listed
};

// One block of memory for many matrices. Every step reads all of it, so it asks for huge pages.
class Arena {
 public:
  explicit Arena(size_t size);
  uint8_t* take(size_t size);

 private:
  Buffer<uint8_t> memory_;
  uint8_t* next_;
  size_t left_;
};

enum class Stored { kFloat32, kFloat16, kInt8 };

class Matrix {
 public:
  // A new matrix is all zeros. One column is one output, and one row of a PyTorch weight.
  Matrix(int columns, int depth, std::shared_ptr<Arena> arena = nullptr);
  int columns() const { return columns_; }
  int depth() const { return depth_; }
  int panels() const { return padded(columns_) / kPanel; }

  // Sets `count` columns from weights [count, depth], so that a large matrix loads block by block.
  void fill(int first, int count, const float* weights);
  // Sets columns from numbers as a file stores them. A list of scales is empty, or has one for each column or input.
  void load(int first, const uint8_t* bytes, size_t size, Stored type, const std::vector<float>& column_scales,
            const std::vector<float>& input_scales);
  const float* bias() const { return bias_.data(); }
  void set_bias(int first, int count, const float* bias);

  // Makes a matrix from a copy of some columns.
  Matrix gathered(const std::vector<int32_t>& columns) const;

  // Embeddings are read back from the packed weights, which the output layer may share.
  // `out` has room for padded(depth) values.
  void read_column(int column, const float* factors, float* out) const;

  // Writes the columns of panels [first, last) to `out`, the first of them at out[0].
  void multiply(const Kernels& kernels, const QuantizedRows& rows, int first, int last, float* out, size_t stride,
                Finish finish) const;
  // Multiplies only one of the rows. Panel `next` is fetched from memory meanwhile.
  void multiply_row(const Kernels& kernels, const QuantizedRows& rows, int row, int first, int last, int next,
                    float* out) const;

 private:
  uint8_t* column_start(int column) const;

  int columns_, depth_;
  std::shared_ptr<Arena> arena_;
  uint8_t* weights_;  // uninitialised where the scale is zero
  std::vector<float> scales_, bias_;
};

}  // namespace zhuyi
