// The twin of zhuyi/search/scheduler.py, for any number of threads, which need no Python between two steps.
#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <iterator>
#include <mutex>
#include <utility>

#include "beam.h"

namespace zhuyi {

class Queue {
 public:
  // Each search takes `size` sentences at once, with `tokens_a_place` source tokens for each.
  Queue(int size, int tokens_a_place) : size_(size), tokens_a_place_(tokens_a_place) {
    require(size >= 1 && tokens_a_place >= 1, "a batch must have room");
  }

  void put(std::vector<Request> requests) {
    std::lock_guard<std::mutex> lock(mutex_);
    std::move(requests.begin(), requests.end(), std::back_inserter(waiting_));
  }

  // Returns the sentences that were finished since the last call.
  std::vector<Found> take() {
    std::lock_guard<std::mutex> lock(mutex_);
    return std::exchange(done_, {});
  }

  // Refills and steps for at most about `seconds`. Returns false if the search then had nothing to do.
  bool serve(BeamSearch& search, double seconds, bool until_any_is_done) {
    const auto start = std::chrono::steady_clock::now();
    while (!closed_) {
      if (std::vector<Request> requests = next_for(search); !requests.empty()) search.admit(std::move(requests));
      if (!search.sentences()) break;
      std::vector<Found> found = search.step();
      std::lock_guard<std::mutex> lock(mutex_);
      std::move(found.begin(), found.end(), std::back_inserter(done_));
      const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
      if (spent.count() >= seconds || (until_any_is_done && !done_.empty())) return true;
    }
    return false;
  }

  void close() { closed_ = true; }

 private:
  std::vector<Request> next_for(const BeamSearch& search) {
    const int64_t places = size_ - int64_t(search.sentences());
    int64_t tokens = size_ * tokens_a_place_ - int64_t(search.source_tokens());
    std::vector<Request> requests;
    if (8 * std::min(places * tokens_a_place_, tokens) < size_ * tokens_a_place_) return requests;
    std::lock_guard<std::mutex> lock(mutex_);
    for (; !waiting_.empty() && int64_t(requests.size()) < places && tokens > 0; waiting_.pop_front())
      tokens -= int64_t(requests.emplace_back(std::move(waiting_.front())).source.size());
    return requests;
  }

  const int64_t size_, tokens_a_place_;
  std::atomic<bool> closed_{false};
  std::mutex mutex_;
  std::deque<Request> waiting_;
  std::vector<Found> done_;
};

}  // namespace zhuyi
