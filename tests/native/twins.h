// What the checks in twins.cpp and training_twins.cpp share.
#pragma once

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

#include "kernels/select.h"

using namespace zhuyi;
using Values = std::vector<float>;

inline constexpr int kSizes[] = {1, 3, 7, 8, 15, 16, 17, 33, 75, 107, 257};
inline int checks = 0;

inline Values normal(size_t count, float spread = 1) {
  static std::mt19937 random(0);
  Values values(count);
  for (float& value : values) value = spread * std::normal_distribution<float>()(random);
  return values;
}

template <class Twin = Values>
void expect_near(const char* name, int size, double tolerance, const Values& ours, const Twin& twin) {
  for (size_t i = 0; i < twin.size(); ++i)
    if (!(std::fabs(ours.at(i) - twin[i]) <= tolerance * (1 + std::fabs(twin[i])))) {
      std::printf("%s, size %d, at %d: %g is not %g\n", name, size, int(i), ours[i], twin[i]);
      std::exit(1);
    }
  ++checks;
}

inline void report(const char* table) {
  std::printf("%s: %d checks hold\n", table, checks);
  checks = 0;
}

void check_training(const TrainingKernels& kernels);
