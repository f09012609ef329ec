// The output layer, fused with the softmax and the choice of the best few tokens.
#pragma once

#include <algorithm>
#include <limits>
#include <vector>

#include "matrix.h"
#include "pool.h"

namespace zhuyi {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

// Logits are made and used a block at a time, while they are in the cache, and never kept.
constexpr int kLogitBlock = 512;

inline int blocks_of(const Matrix& output) { return (output.columns() + kLogitBlock - 1) / kLogitBlock; }

// The blocks' parts of the softmax are added in one order, whichever threads made them.
ExpSum merged(const ExpSum* sums, int count);

struct Candidate {
  float logit;
  int32_t token;
};

// Among equal logits the earlier stays ahead, so the lower id wins however the work was split.
inline void insert(Candidate* best, int count, Candidate candidate) {
  if (!(candidate.logit > best[count - 1].logit)) return;
  int i = count - 1;
  for (; i > 0 && candidate.logit > best[i - 1].logit; --i) best[i] = best[i - 1];
  best[i] = candidate;
}

// What a step answers for each row: its `count` most probable tokens, best first, or with
// `given` the log-probability of that one token.
struct Answer {
  int count;
  const int32_t* given;     // null, or [rows]
  int32_t* tokens;          // [rows, count]
  float* log_probs;         // [rows, count]
  float* states = nullptr;  // null, or [rows, width]: what the output layer was given
  int width = 0;
  // Null, or [rows]: tokens that are more nats than this behind a row's best may be left out.
  const float* margins = nullptr;

  Answer from_row(size_t row) const {
    return {count,
            given ? given + row : nullptr,
            tokens + row * count,
            log_probs + row * count,
            states ? states + row * width : nullptr,
            width,
            margins ? margins + row : nullptr};
  }
  // Writes the answer of the first row. `all` is the softmax sum over the whole vocabulary.
  void write(const Candidate* best, ExpSum all) const;
};

// Puts those of the logits that belong there among the first row's best, and returns their part of the softmax.
template <class TokenAt>
ExpSum keep_best(const Kernels& kernels, const float* logits, int size, Candidate* best, const Answer& answer,
                 const TokenAt& token_at) {
  const ExpSum sum = kernels.exp_sum(logits, size);
  const float least = answer.margins ? std::max(sum.max, best[0].logit) - *answer.margins : -kInfinity;
  const auto floor = [&] { return std::max(least, best[answer.count - 1].logit); };
  if (sum.max > floor())
    for (int i = 0; (i = kernels.find_above(logits, i, size, floor())) < size; ++i)
      insert(best, answer.count, {logits[i], token_at(i)});
  return sum;
}

class OutputLayer {
 public:
  OutputLayer(const Matrix& output, const Kernels& kernels, Pool& pool)
      : output_(output), kernels_(kernels), pool_(pool) {}

  void answer(const QuantizedRows& rows, const Answer& answer);

 private:
  void scan(const QuantizedRows& rows, const Answer& answer, int block, float* logits, Candidate* best);

  const Matrix& output_;
  const Kernels& kernels_;
  Pool& pool_;
  Buffer<float> logits_;
  Buffer<ExpSum> sums_;          // [rows, blocks]
  std::vector<Candidate> best_;  // [parts, rows, count]
};

}  // namespace zhuyi
