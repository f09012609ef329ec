// Keys and values of the positions already seen, as bfloat16.
//
// The beams of a sentence share its source, and their outputs form a tree: a hypothesis is a
// pointer to its last token. Reordering beams copies no keys or values, and whatever no hypothesis
// leads to any more is freed.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

namespace zhuyi {

struct Source {
  Source(size_t length, size_t width) : data(new uint16_t[length * width]), entries(length) {
    for (size_t i = 0; i < length; ++i) entries[i] = data.get() + i * width;
  }
  std::unique_ptr<uint16_t[]> data;
  std::vector<uint16_t*> entries;
};

struct Output {
  Output(std::shared_ptr<Output> before, size_t width) : before(std::move(before)), entry(new uint16_t[width]) {}
  // In a loop, as a long chain of destructors could overflow a thread's stack.
  ~Output() {
    while (before.use_count() == 1) before = std::shared_ptr<Output>(std::move(before->before));
  }
  std::shared_ptr<Output> before;
  std::unique_ptr<uint16_t[]> entry;
};

struct Row {
  std::shared_ptr<const Source> source;
  std::shared_ptr<Output> last;
  int length = 0;
};

}  // namespace zhuyi
