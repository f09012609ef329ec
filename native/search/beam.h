// The twin of zhuyi/search/beam.py, which is the one to read. Tests hold the two equal.
#pragma once

#include "../engine/stepper.h"
#include "constrained.h"
#include "memory_bias.h"

namespace zhuyi {

// The search for one sentence.
class Beam {
 public:
  struct Live {
    int32_t token;
    int32_t parent;  // a row of the stepper
    int rank;        // among the last step's choices
    int written;     // its last token's place in the history
    double score;
    bool silent;
    BiasTracker bias;
  };

  Beam(Request request, int32_t row, const SpecialTokens& special, const SearchOptions& options);

  const std::vector<Live>& live() const { return live_; }  // none once it is done
  size_t source_length() const { return source_length_; }
  int candidates() const;                // how many the next step must give for each row
  float margin(const Live& live) const;  // and how far behind the row's best they can matter
  // `answer` is for its rows, of which the first is `row` of the stepper.
  void advance(const Answer& answer, int32_t row);
  Found finish();

 private:
  struct Written {
    int before;
    int32_t token;
    float log_prob;
  };

  std::vector<Choice> choose(const Answer& answer);
  void end(int before, int32_t token, float log_prob, double total);
  double penalty(int length) const;

  const SpecialTokens* special_;
  const SearchOptions* options_;
  int64_t key_;
  size_t source_length_;
  Tokens opening_;
  int length_, cap_, ended_ = 0;
  bool biased_;
  double hopeless_, to_beat_;
  std::optional<ConstrainedBeam> constrained_;
  std::vector<Live> live_;
  std::vector<Written> history_;
  std::vector<Hypothesis> best_;
};

// Sentences may be admitted between any two steps.
class BeamSearch {
 public:
  BeamSearch(Engine& engine, std::shared_ptr<Screen> screen, SpecialTokens special, SearchOptions options);
  BeamSearch(const BeamSearch&) = delete;

  size_t sentences() const { return beams_.size(); }
  size_t source_tokens() const;
  size_t rows_stepped() const { return rows_stepped_; }
  void admit(std::vector<Request> requests);
  // Adds one token to every sentence, and returns those that are done.
  std::vector<Found> step();

 private:
  Stepper stepper_;
  const SpecialTokens special_;
  const SearchOptions options_;
  std::vector<Beam> beams_;
  size_t rows_ = 0, rows_stepped_ = 0;
};

}  // namespace zhuyi
