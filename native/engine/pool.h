// A thread pool in which the caller works too.
#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace zhuyi {

// The caller works too, and tasks go to whichever thread is free first. So a helper that the
// system has put aside for another process holds nothing up unless it is in the middle of a task.
class Pool {
 public:
  explicit Pool(int threads);
  ~Pool();
  int threads() const { return int(helpers_.size()) + 1; }

  // Runs task(0) ... task(count - 1). While the pool is taken, by another thread or by an outer
  // call of this one, they all run on the caller.
  template <class Task>
  void run(int count, const Task& task) {
    if (count > 1 && !taken_.exchange(true, std::memory_order_acquire))
      return share(count, &task, [](const void* task, int i) { (*static_cast<const Task*>(task))(i); });
    for (int i = 0; i < count; ++i) task(i);
  }

  // Returns into how many parts to split `items` that cost `cost` multiplications each.
  int parts(int items, size_t cost) const {
    if (taken_.load(std::memory_order_relaxed)) return 1;
    return int(std::max<size_t>(1, std::min<size_t>(std::min(items, threads()), items * cost / kWorthSharing)));
  }

  // Runs task(part, first, last) over even shares of `items`.
  template <class Task>
  void split(int items, int parts, const Task& task) {
    run(parts, [&](int i) { task(i, int(int64_t(items) * i / parts), int(int64_t(items) * (i + 1) / parts)); });
  }

 private:
  static constexpr size_t kWorthSharing = 120'000;  // about a microsecond, the price of a hand-over
  using Call = void (*)(const void*, int);

  void share(int count, const void* task, Call call);
  void work();
  void help();
  void stop();
  template <class Ready>
  void wait_until(const Ready& ready);
  void wake();

  std::vector<std::thread> helpers_;
  std::atomic<bool> taken_{false}, stopping_{false};
  std::atomic<int> sleepers_{0};
  alignas(64) std::atomic<int> unclaimed_{0};
  std::atomic<int> unfinished_{0};
  const void* task_ = nullptr;
  Call call_ = nullptr;
  int count_ = 0;
  std::exception_ptr failure_;
  std::mutex mutex_;
  std::condition_variable changed_;
};

}  // namespace zhuyi
