// The output layer at a fraction of its cost. zhuyi/engines/screening.py explains it, and fits it to a model.
#pragma once

#include <memory>
#include <vector>

#include "model.h"
#include "output_layer.h"

namespace zhuyi {

// Tokens whose real logits are always made, from a copy of their weights.
struct Shortlist {
  Shortlist(const Matrix& output, std::vector<int32_t> tokens);

  const std::vector<int32_t> tokens;  // in order, each once
  const Matrix weights;
};

class Screen {
 public:
  // `down` maps the decoder's state to a few features, and `up` those to a guess of each logit. In each block of
  // `up`, column 16 i + j is for token i of the block's panel j, so that the panels' best guesses lie side by side.
  Screen(const Model& model, MatrixPtr down, MatrixPtr up, std::vector<int32_t> common, bool copies, int panels,
         float reach, float rest_weight);

  // The tokens that one source adds to the common ones, or null.
  std::unique_ptr<Shortlist> own(const std::vector<int32_t>& source, std::vector<int32_t> wanted) const;
  bool is_for(const Model& model) const { return output_ == model.output; }

 private:
  friend class ScreenedLayer;
  const MatrixPtr output_, down_, up_;
  const Shortlist common_;
  std::vector<float> mask_;  // added to a panel's logits, to leave out the common tokens and those past the last
  const bool copies_;        // whether a source's ids mean the same in the output
  const int panels_;         // about the most whose real logits are made
  const float reach_;        // nats behind the best logit, past which a panel's guess is trusted
  const float rest_weight_;  // in the softmax, of the best guess of each other panel
};

class ScreenedLayer {
 public:
  ScreenedLayer(const Screen& screen, const Kernels& kernels, Pool& pool)
      : screen_(screen), kernels_(kernels), pool_(pool) {}

  // `own` has an entry for each row, which may be null.
  void answer(const QuantizedRows& rows, const Shortlist* const* own, const Answer& answer);

 private:
  struct Scratch {
    Buffer<float> logits, guesses;
    Buffer<int32_t> panels;
    std::vector<Candidate> best;
  };

  void reduce(const QuantizedRows& rows);
  int choose_panels(Scratch& scratch, const float* guesses, float best) const;
  void answer_row(Scratch& scratch, const QuantizedRows& rows, int row, const Shortlist* own, const Answer& answer);
  size_t guess_count() const { return size_t(screen_.up_->panels()); }

  const Screen& screen_;
  const Kernels& kernels_;
  Pool& pool_;
  QuantizedRows reduced_;
  Buffer<float> guesses_;  // [rows, panels]: the best of each
  Buffer<float> common_;   // [rows, common tokens]: their logits
  std::vector<Scratch> scratch_;
};

}  // namespace zhuyi
