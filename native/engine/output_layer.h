// The output layer, fused with the softmax and the choice of the best few tokens.
#pragma once

#include <vector>

#include "matrix.h"
#include "pool.h"

namespace zhuyi {

// What a step answers for each row: its `count` most probable tokens, best first, or with
// `given` the log-probability of that one token.
struct Answer {
  int count;
  const int32_t* given;  // null, or [rows]
  int32_t* tokens;       // [rows, count]
  float* log_probs;      // [rows, count]

  Answer from_row(size_t row) const {
    return {count, given ? given + row : nullptr, tokens + row * count, log_probs + row * count};
  }
};

// Logits are made and used a block at a time, while they are in the cache, and never kept.
class OutputLayer {
 public:
  OutputLayer(const Matrix& output, const Kernels& kernels, Pool& pool)
      : output_(output), kernels_(kernels), pool_(pool) {}

  void answer(const QuantizedRows& rows, const Answer& answer);

 private:
  struct Candidate {
    float logit;
    int32_t token;
  };

  void scan(const QuantizedRows& rows, const Answer& answer, int block, float* logits, Candidate* best);
  float log_normalizer(int row) const;
  int blocks() const;

  const Matrix& output_;
  const Kernels& kernels_;
  Pool& pool_;
  Buffer<float> logits_;
  Buffer<ExpSum> sums_;          // [rows, blocks]
  std::vector<Candidate> best_;  // [parts, rows, count]
};

}  // namespace zhuyi
