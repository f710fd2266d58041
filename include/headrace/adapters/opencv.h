#pragma once

// Opt-in: a program that includes this finds and links OpenCV's core module itself.

#include <array>
#include <cstddef>
#include <limits>
#include <memory>
#include <string>
#include <utility>

#include <opencv2/core/mat.hpp>

#include "headrace/error.h"
#include "headrace/schema.h"
#include "headrace/tensor.h"

namespace headrace {
namespace detail {

inline constexpr std::array<std::pair<DType, int>, 8> mat_depths = {{{DType::uint8, CV_8U},
                                                                     {DType::int8, CV_8S},
                                                                     {DType::uint16, CV_16U},
                                                                     {DType::int16, CV_16S},
                                                                     {DType::int32, CV_32S},
                                                                     {DType::float16, CV_16F},
                                                                     {DType::float32, CV_32F},
                                                                     {DType::float64, CV_64F}}};

inline int depth_of(DType dtype) {
  for (const auto& [known, depth] : mat_depths) {
    if (known == dtype) return depth;
  }
  throw UsageError("to_mat: a cv::Mat cannot hold " + std::string(to_string(dtype)) +
                   "; put a Cast in the pipeline");
}

inline DType dtype_of_depth(int depth) {
  for (const auto& [dtype, known] : mat_depths) {
    if (known == depth) return dtype;
  }
  throw UsageError("from_mat: a tensor cannot hold OpenCV's depth " + std::to_string(depth));
}

/// Lets OpenCV's reference count own a tensor. Any new memory comes from OpenCV's own allocator.
class TensorKeeper final : public cv::MatAllocator {
 public:
  static void attach(cv::Mat& mat, Tensor tensor) {
    // Never destroyed, since a static cv::Mat may be released after it would have been.
    static const auto* const keeper = new TensorKeeper;
    auto record = std::make_unique<cv::UMatData>(keeper);
    record->data = record->origdata = mat.data;
    record->size = tensor.bytes().size();
    record->userdata = new Tensor(std::move(tensor));
    record->refcount = 1;
    mat.u = record.release();
  }

  void deallocate(cv::UMatData* record) const override {
    delete static_cast<Tensor*>(record->userdata);
    delete record;
  }

  cv::UMatData* allocate(int rank, const int* sizes, int type, void* data, std::size_t* steps,
                         cv::AccessFlag access, cv::UMatUsageFlags usage) const override {
    return cv::Mat::getStdAllocator()->allocate(rank, sizes, type, data, steps, access, usage);
  }

  bool allocate(cv::UMatData* record, cv::AccessFlag access,
                cv::UMatUsageFlags usage) const override {
    return cv::Mat::getStdAllocator()->allocate(record, access, usage);
  }
};

}  // namespace detail

/// A matrix that shares the tensor's elements and keeps them alive. The tensor is (height, width),
/// or (height, width, channel) with up to four channels, as after `ChannelsLast`. Colors stay RGB.
inline cv::Mat to_mat(Tensor tensor) {
  const Shape& shape = tensor.shape();
  const auto refuse = [&](const std::string& reason) {
    return UsageError(to_string(SourceSpec{"to_mat", tensor.dtype(), shape}) + reason);
  };
  const std::int64_t channels = shape.size() == 3 ? shape[2] : 1;
  if (shape.size() < 2 || shape.size() > 3 || channels < 1 || channels > 4) {
    throw refuse(" is neither (height, width) nor (height, width, channel); see ChannelsLast");
  }
  constexpr std::int64_t longest = std::numeric_limits<int>::max();
  if (shape[0] > longest || shape[1] > longest) throw refuse(" is too large for a cv::Mat");

  const int type = CV_MAKETYPE(detail::depth_of(tensor.dtype()), static_cast<int>(channels));
  cv::Mat mat(static_cast<int>(shape[0]), static_cast<int>(shape[1]), type, tensor.bytes().data());
  detail::TensorKeeper::attach(mat, std::move(tensor));
  return mat;
}

/// A tensor that shares a continuous matrix's elements, with several channels as a last axis. It
/// keeps them alive as a copy of the matrix would, so not if the matrix only points to them.
inline Tensor from_mat(const cv::Mat& mat) {
  if (!mat.empty() && !mat.isContinuous()) {
    throw UsageError("from_mat: the matrix has gaps between its rows; pass its clone()");
  }
  Shape shape = mat.dims == 0 ? Shape{0, 0} : Shape(mat.size.p, mat.size.p + mat.dims);
  if (mat.channels() > 1) shape.push_back(mat.channels());
  return {detail::dtype_of_depth(mat.depth()), std::move(shape),
          std::shared_ptr<void>(std::make_shared<cv::Mat>(mat), mat.data)};
}

}  // namespace headrace
