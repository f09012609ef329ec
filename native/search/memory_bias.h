// Memory bias for one hypothesis. Its twin, zhuyi/search/memory_bias.py, explains it.
#pragma once

#include <algorithm>

#include "requests.h"

namespace zhuyi {

constexpr int kBiasCandidates = 12;

class BiasTracker {
 public:
  explicit BiasTracker(const std::vector<MemoryBias>& texts) {
    for (const MemoryBias& text : texts) {
      for (int32_t token : text.tokens) places_.push_back({token, text.weight, 0});
      places_.push_back({kNothing, 0, 0});
    }
  }

  // `best` is the log-probability of the model's own choice.
  float bonus(int32_t token, float log_prob, float best) const {
    float earned = 0;
    if (log_prob > best - kPlausible)
      for (const Place& place : places_)
        if (place.token == token) earned = std::max(earned, place.weight * float(1 + place.agreeing));
    return earned;
  }

  void advance(int32_t token) {
    int before = 0;
    for (Place& place : places_) {
      const int agreed = place.token == token ? place.agreeing + 1 : 0;
      if (agreed > 1) place.weight = 0;
      place.agreeing = std::min(before, kLongest - 1);
      before = agreed;
    }
  }

 private:
  static constexpr int kLongest = 4, kNothing = -1;
  static constexpr float kPlausible = 4;

  struct Place {
    int32_t token;
    float weight;
    int agreeing;
  };
  std::vector<Place> places_;
};

}  // namespace zhuyi
