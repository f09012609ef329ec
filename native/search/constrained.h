// Constrained search. Its twin, zhuyi/search/constrained.py, explains it.
#pragma once

#include <bitset>
#include <set>

#include "requests.h"

namespace zhuyi {

constexpr int kConstrainedCandidates = 48;

class ConstrainedBeam {
 public:
  ConstrainedBeam(Constraints constraints, int cap, int32_t end);

  // `tokens` and `totals` are [places, stride].
  std::vector<Choice> choose(const std::vector<int>& places, const int32_t* tokens, const double* totals, size_t stride,
                             size_t beam);

 private:
  using Bytes = std::bitset<256>;

  struct Progress {
    std::vector<int> counts;
    std::string tail;
    int done;
  };
  struct Path {
    Progress progress;
    Tokens tokens;
  };
  struct Option {
    Choice choice;
    Progress progress;
  };

  Tokens forbidden(const Path& path) const;
  std::optional<Progress> after(Progress progress, const std::string& piece) const;
  static std::vector<Option> interleave_banks(std::vector<Option> options);

  Constraints constraints_;
  int cap_, goal_ = 0;
  int32_t end_;
  std::set<std::string> beginnings_;
  Bytes first_bytes_, required_bytes_;
  std::vector<Path> paths_;
};

}  // namespace zhuyi
