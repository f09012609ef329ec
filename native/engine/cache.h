// Keys and values of the positions already seen: a source's as int8, and an output's as bfloat16.
//
// The beams of a sentence share its source, and their outputs form a tree: a hypothesis is a
// pointer to its last token. Reordering beams copies no keys or values, and whatever no hypothesis
// leads to any more is freed.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "screen.h"

namespace zhuyi {

// An entry starts on a cache line and takes an odd number of them. At a power of two apart, the
// same head of every position would compete for one set of the cache.
constexpr size_t spaced(size_t width) { return ((width + 31) / 32 | 1) * 32; }

struct Source {
  Source(int length, const Model& model) : length(length) {
    memory.reserve(model.decoder.layers.size() * packed_size(model.shape.attention(), length));
  }
  const int length;
  Buffer<uint8_t> memory;                // a PackedSource for each decoder layer
  std::unique_ptr<Shortlist> shortlist;  // for a screen
};

struct Output {
  Output(std::shared_ptr<Output> before, size_t width) : before(std::move(before)), entry(new uint16_t[width]) {}
  // Ancestors are freed in a loop, as a long chain of destructors could overflow a thread's stack.
  ~Output() {
    while (before.use_count() == 1) before = std::shared_ptr<Output>(std::move(before->before));
  }
  std::shared_ptr<Output> before;
  std::unique_ptr<uint16_t[]> entry;
};

struct Row {
  std::shared_ptr<Source> source;
  std::shared_ptr<Output> last;
  int length = 0;
};

}  // namespace zhuyi
