// The storage of matrices and tensors.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace wavemma {

/// A vector of bytes that need not be written twice, and that asks for huge pages when it is large: with ordinary ones,
/// faulting the memory in takes longer than filling it. It converts to and from std::vector by copying.
class Bytes {
 public:
  using value_type = std::byte;
  using iterator = std::byte*;
  using const_iterator = const std::byte*;

  Bytes() = default;
  /// Zeros.
  explicit Bytes(std::size_t size);
  Bytes(std::span<const std::byte> bytes);
  Bytes(const std::vector<std::byte>& bytes) : Bytes(std::span(bytes)) {}
  Bytes(const Bytes& other) : Bytes(std::span(other.data_, other.size_)) {}
  Bytes(Bytes&& other) noexcept { swap(other); }
  Bytes& operator=(Bytes other) noexcept {
    swap(other);
    return *this;
  }
  ~Bytes();

  /// For a caller that writes every byte. Each page is then first touched by the thread that fills it.
  [[nodiscard]] static Bytes uninitialized(std::size_t size);

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] std::byte* data() { return data_; }
  [[nodiscard]] const std::byte* data() const { return data_; }
  [[nodiscard]] std::byte* begin() { return data_; }
  [[nodiscard]] const std::byte* begin() const { return data_; }
  [[nodiscard]] std::byte* end() { return data_ + size_; }
  [[nodiscard]] const std::byte* end() const { return data_ + size_; }
  [[nodiscard]] std::byte& operator[](std::size_t at) { return data_[at]; }
  [[nodiscard]] const std::byte& operator[](std::size_t at) const { return data_[at]; }

  void reserve(std::size_t capacity);
  /// New bytes are zero.
  void resize(std::size_t size);
  /// `more` must lie elsewhere.
  void append(std::span<const std::byte> more);

  operator std::vector<std::byte>() const { return {begin(), end()}; }
  friend bool operator==(const Bytes& a, const Bytes& b);

 private:
  void swap(Bytes& other) noexcept;
  /// Returns where the new bytes start.
  std::byte* grow_by(std::size_t count);

  std::byte* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace wavemma
