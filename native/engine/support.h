// Small things that every part of the engine uses.
#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <stdexcept>

namespace zhuyi {

// Reaches Python as ZhuyiError.
inline void require(bool holds, const char* message) {
  if (!holds) throw std::invalid_argument(message);
}

// Reaches Python as NotFiniteError.
struct NotFinite : std::exception {};

// Uninitialised memory that starts on a cache line and only ever grows.
template <class T>
class Buffer {
 public:
  // The contents are lost when it grows.
  T* reserve(size_t count) {
    if (count > capacity_) {
      data_.reset(static_cast<T*>(::operator new(count * sizeof(T), kAlignment)));
      capacity_ = count;
    }
    return data_.get();
  }
  T* data() const { return data_.get(); }

 private:
  static constexpr std::align_val_t kAlignment{64};
  struct Free {
    void operator()(T* data) const { ::operator delete(data, kAlignment); }
  };
  std::unique_ptr<T, Free> data_;
  size_t capacity_ = 0;
};

}  // namespace zhuyi
