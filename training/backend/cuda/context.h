#pragma once

#include <cstddef>
#include <limits>
#include <memory>
#include <new>
#include <string>
#include <string_view>

#include <cuda.h>
#include <cuda_runtime_api.h>

namespace headrace::detail::gpu {

using Stream = std::shared_ptr<CUstream_st>;
using Event = std::shared_ptr<CUevent_st>;

/// Starts NVIDIA's driver, if there is one, and makes no context. It is `cudaGetDeviceCount`, but
/// for a child that was forked after it had succeeded, where no call into CUDA is safe.
cudaError_t start_driver(int& gpus);

/// The runtime's text, or a clearer one.
std::string error_text(cudaError_t error);

/// A GPU's primary context, which other libraries in the process share, and which lasts as long as
/// the process does. It is a cheap value. What it makes may be released by any thread at any time.
class Context {
 public:
  /// Makes the context the calling thread's while it lives, as all other members need.
  ///
  /// It pushes and pops, since going back with `cudaSetDevice` would give a thread that had no
  /// device a context on GPU 0, at a cost of hundreds of megabytes there.
  class Scope {
   public:
    explicit Scope(const Context& context);
    /// For destructors, which may run after the driver has shut down, or in a forked child.
    Scope(const Context& context, std::nothrow_t) noexcept;
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

    bool is_entered() const { return status_ == CUDA_SUCCESS; }

   private:
    CUresult status_;
  };

  explicit Context(int number);

  std::string name() const;
  int attribute(cudaDeviceAttr which) const;

  struct MemoryBytes {
    std::size_t free = 0;
    std::size_t total = 0;
  };

  MemoryBytes memory_bytes() const;

  /// Throws an `Error` that names the GPU.
  [[noreturn]] void fail(std::string_view problem) const;

  /// `action` completes "cannot ...".
  void check(cudaError_t error, std::string_view action) const;

  /// Uninitialised. Releasing either kind first waits for the whole GPU.
  template <typename Element>
  std::shared_ptr<Element> allocate(std::size_t count) const {
    return std::static_pointer_cast<Element>(allocate_bytes(bytes_in(count, sizeof(Element))));
  }

  /// Pinned memory of the host, which kernels can reach at the same address.
  template <typename Element>
  std::shared_ptr<Element> allocate_pinned(std::size_t count) const {
    return std::static_pointer_cast<Element>(pin_bytes(bytes_in(count, sizeof(Element))));
  }

  /// The product, or more than any GPU has if that overflows.
  static std::size_t bytes_in(std::size_t count, std::size_t size) {
    constexpr std::size_t most = std::numeric_limits<std::ptrdiff_t>::max();
    return count > most / size ? most : count * size;
  }

  /// It neither waits for the host program's default stream nor holds that up.
  Stream make_stream() const;
  Event make_event(unsigned flags) const;

  /// Never waits.
  bool has_happened(const Event& event) const;

  /// Calls `release(resource)` within the context when the last copy goes.
  template <typename Resource, typename Release>
  std::shared_ptr<Resource> own(Resource* resource, Release release) const {
    return {resource, [context = *this, release](Resource* owned) {
              const Scope scope(context, std::nothrow);
              if (scope.is_entered()) release(owned);
            }};
  }

 private:
  void check_driver(CUresult status, std::string_view action) const;
  std::shared_ptr<void> allocate_bytes(std::size_t bytes) const;
  std::shared_ptr<void> pin_bytes(std::size_t bytes) const;

  int number_;
  CUcontext handle_ = nullptr;
};

enum class Memory { gpu, pinned };

/// Room that is replaced only for more than ever before, and then loses its contents.
template <typename Element, Memory memory = Memory::gpu>
class Scratch {
 public:
  Element* at_least(const Context& context, std::size_t count) {
    if (count <= capacity_) return elements_.get();
    capacity_ = 0;
    elements_.reset();
    // With room to spare, since batches of bags differ in size.
    const std::size_t capacity = count + count / 4;
    elements_ = memory == Memory::gpu ? context.allocate<Element>(capacity)
                                      : context.allocate_pinned<Element>(capacity);
    capacity_ = capacity;
    return elements_.get();
  }

 private:
  std::shared_ptr<Element> elements_;
  std::size_t capacity_ = 0;
};

}  // namespace headrace::detail::gpu
