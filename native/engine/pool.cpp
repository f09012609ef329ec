#include "pool.h"

#include <chrono>
#include <utility>

#include "support.h"

#if defined(__x86_64__) || defined(_M_X64)
#include <emmintrin.h>
#endif

namespace zhuyi {
namespace {

// Idle threads spin long enough to span the search's work between two steps, so they stay awake for a sentence.
constexpr std::chrono::microseconds kSpin{200};

void relax() {
#if defined(__x86_64__) || defined(_M_X64)
  _mm_pause();
#elif defined(__GNUC__) && defined(__aarch64__)
  asm volatile("yield");
#endif
}

}  // namespace

Pool::Pool(int threads) {
  require(threads >= 1 && threads <= 1024, "threads must be from 1 to 1024");
  try {
    for (int i = 1; i < threads; ++i) helpers_.emplace_back([this] { help(); });
  } catch (...) {
    stop();
    throw;
  }
}

Pool::~Pool() { stop(); }

void Pool::stop() {
  stopping_ = true;
  wake();
  for (std::thread& helper : helpers_) helper.join();
}

template <class Ready>
void Pool::wait_until(const Ready& ready) {
  if (ready()) return;
  const auto deadline = std::chrono::steady_clock::now() + kSpin;
  do {
    for (int i = 0; i < 32; ++i) {
      if (ready()) return;
      relax();
    }
  } while (std::chrono::steady_clock::now() < deadline);
  std::unique_lock<std::mutex> lock(mutex_);
  ++sleepers_;
  changed_.wait(lock, ready);
  --sleepers_;
}

void Pool::wake() {
  if (sleepers_ == 0) return;
  {
    std::lock_guard<std::mutex> lock(mutex_);
  }
  changed_.notify_all();
}

void Pool::share(int count, const void* task, Call call) {
  task_ = task;
  call_ = call;
  count_ = count;
  unfinished_ = count;
  unclaimed_ = count;
  wake();
  work();
  wait_until([this] { return unfinished_ == 0; });
  const std::exception_ptr failure = std::exchange(failure_, nullptr);
  taken_.store(false, std::memory_order_release);
  if (failure) std::rethrow_exception(failure);
}

void Pool::work() {
  for (int left = unclaimed_; left > 0; left = unclaimed_) {
    // The job cannot end before a claimed task does, so its fields are safe to read after this.
    if (!unclaimed_.compare_exchange_weak(left, left - 1)) continue;
    try {
      call_(task_, count_ - left);
    } catch (...) {
      std::lock_guard<std::mutex> lock(mutex_);
      failure_ = std::current_exception();
    }
    if (--unfinished_ == 0) wake();
  }
}

void Pool::help() {
  while (!stopping_) {
    wait_until([this] { return unclaimed_ > 0 || stopping_; });
    work();
  }
}

}  // namespace zhuyi
