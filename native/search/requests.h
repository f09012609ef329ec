// The records of zhuyi/search/requests.py, which explains them.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace zhuyi {

using Tokens = std::vector<int32_t>;

struct SearchOptions {
  int beam, n_best;
  double length_penalty;
  double margin, same_token_margin;  // of pruning, or infinite
};

struct SpecialTokens {
  int32_t start, end;
  Tokens blanks;
};

// What each token adds to a text.
struct Spellings {
  std::shared_ptr<const std::vector<std::string>> of;
};

struct Phrase {
  std::string text;
  int least;
  std::optional<int> most;
  std::vector<int> after;
};

struct Constraints {
  std::vector<Phrase> phrases;
  int min_length;
  std::optional<int> max_repeats;
  Spellings spellings;
};

struct MemoryBias {
  Tokens tokens;
  float weight;
};

struct Request {
  int64_t key;
  Tokens source;
  int max_length;
  std::optional<Constraints> constraints;
  std::vector<MemoryBias> biases;
  Tokens opening;
};

struct Hypothesis {
  double score;
  Tokens tokens;
  std::vector<float> log_probs;
};

struct Found {
  int64_t key;
  std::vector<Hypothesis> best;
};

// One of the candidates that a step gave a sentence's rows.
struct Choice {
  int row, column;
  double total;
};

}  // namespace zhuyi
