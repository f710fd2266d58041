#include <cstdint>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

#include <gtest/gtest.h>
#include <headrace/adapters/dlpack.h>
#include <headrace/adapters/eigen.h>
#include <headrace/adapters/opencv.h>

namespace headrace {
namespace {

/// 0, 1, 2 and so on. `watch` expires when the elements are freed.
Tensor counting(Shape shape, std::weak_ptr<void>* watch = nullptr) {
  const auto values = std::make_shared<std::vector<float>>(Tensor(DType::float32, shape).size());
  std::iota(values->begin(), values->end(), 0.0F);
  if (watch != nullptr) *watch = values;
  return {DType::float32, std::move(shape), {values, values->data()}};
}

testing::AssertionResult refuses(const std::string& reason, const auto& call) {
  try {
    call();
  } catch (const UsageError& error) {
    const std::string message = error.what();
    return testing::AssertionResult(message.find(reason) != std::string::npos) << message;
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

TEST(OpenCv, AMatSharesAnImageWithItsChannelsLast) {
  Tensor image = counting({4, 5, 3});
  cv::Mat mat = to_mat(image);
  EXPECT_EQ(mat.type(), CV_32FC3);
  EXPECT_EQ(mat.size(), cv::Size(5, 4));
  EXPECT_EQ(mat.at<cv::Vec3f>(1, 2), cv::Vec3f(21, 22, 23));
  mat.at<cv::Vec3f>(0, 1)[2] = -1;
  EXPECT_EQ(image.values<float>()[5], -1);
  EXPECT_EQ(to_mat(image[0]).type(), CV_32FC1);
}

TEST(OpenCv, TheLastMatKeepsTheElementsAlive) {
  std::weak_ptr<void> elements;
  cv::Mat row = to_mat(counting({4, 5}, &elements)).row(2);
  ASSERT_FALSE(elements.expired());
  EXPECT_EQ(row.at<float>(0, 1), 11);
  row.create(9, 9, CV_8U);
  EXPECT_TRUE(elements.expired());
}

TEST(OpenCv, ATensorKeepsAMatsElementsAlive) {
  const cv::Mat mat(2, 3, CV_16UC2, cv::Scalar(7, 8));
  Tensor tensor = from_mat(mat);
  EXPECT_EQ(tensor.shape(), Shape({2, 3, 2}));
  EXPECT_EQ(tensor.values<std::uint16_t>().data(), mat.ptr<std::uint16_t>());
  EXPECT_EQ(mat.u->refcount, 2);
  tensor = {};
  EXPECT_EQ(mat.u->refcount, 1);
}

TEST(OpenCv, EachSharedTypeComesBackAsItWent) {
  using enum DType;
  for (const DType dtype : {uint8, int8, uint16, int16, int32, float16, float32, float64}) {
    for (const Shape& shape : {Shape{2, 3}, Shape{2, 3, 4}, Shape{0, 3}}) {
      const Tensor tensor(dtype, shape);
      EXPECT_EQ(to_mat(tensor).elemSize1(), size_of(dtype));
      EXPECT_TRUE(from_mat(to_mat(tensor)) == tensor) << to_string(dtype);
    }
  }
  EXPECT_EQ(from_mat(cv::Mat()).size(), 0U);
}

TEST(OpenCv, WhatWouldBeMisreadIsRefused) {
  EXPECT_TRUE(refuses("(3, 8, 8) is neither", [] { to_mat(counting({3, 8, 8})); }));
  EXPECT_TRUE(refuses("(8) is neither", [] { to_mat(counting({8})); }));
  EXPECT_TRUE(refuses("too large", [] { to_mat(counting({std::int64_t{1} << 32, 0})); }));
  EXPECT_TRUE(refuses("int64", [] { to_mat(Tensor(DType::int64, {2, 2})); }));
  EXPECT_TRUE(refuses("gaps", [] { from_mat(cv::Mat(4, 4, CV_8U).colRange(0, 2)); }));
  EXPECT_TRUE(refuses("bfloat16", [] { to_mat(Tensor(DType::bfloat16, {2, 2})); }));
  EXPECT_TRUE(refuses("bool", [] { to_mat(Tensor(DType::boolean, {2, 2})); }));
}

TEST(Eigen, AMatrixHasARowForEachExample) {
  const Tensor batch = counting({2, 3, 4});
  const auto matrix = as_matrix<float>(batch);
  EXPECT_EQ(matrix.rows(), 2);
  EXPECT_EQ(matrix.cols(), 12);
  EXPECT_EQ(matrix(1, 2), 14);
  EXPECT_EQ(matrix.data(), batch.values<float>().data());
  EXPECT_EQ(as_vector<float>(batch).size(), 24);
  EXPECT_TRUE(refuses("float32", [&] { as_matrix<double>(batch); }));

  const Tensor empty = counting({0, 5});
  EXPECT_EQ(as_matrix<float>(empty).cols(), 5);
}

TEST(Eigen, AViewOfAMutableTensorWritesToIt) {
  Tensor tensor = counting({2, 2});
  as_matrix<float>(tensor)(1, 0) = 8;
  as_vector<float>(tensor)(0) = 9;
  EXPECT_TRUE(tensor == Tensor(std::vector<float>{9, 1, 8, 3}, {2, 2}));
}

TEST(Eigen, ItsOwnShortFloatsAndBoolsViewTensors) {
  const auto halves = Tensor(std::vector{Float16(0.5), Float16(-3)}, {2});
  EXPECT_EQ(as_vector<Eigen::half>(halves).cast<float>().sum(), -2.5F);
  const auto brains = Tensor(std::vector{BFloat16(0.5), BFloat16(-3)}, {2});
  EXPECT_EQ(as_vector<Eigen::bfloat16>(brains).cast<float>().sum(), -2.5F);
  const auto flags = Tensor(std::vector{true, false, true}, {3});
  EXPECT_EQ(as_vector<bool>(flags).count(), 2);
}

TEST(Eigen, ATensorTakesOverAMovedMatrix) {
  RowMajorMatrix<double> matrix{{1, 2, 3}, {4, 5, 6}};
  const double* elements = matrix.data();
  const Tensor tensor = from_eigen(std::move(matrix));
  EXPECT_EQ(tensor.values<double>().data(), elements);
  EXPECT_TRUE(tensor == Tensor(std::vector<double>{1, 2, 3, 4, 5, 6}, {2, 3}));
  EXPECT_TRUE(from_eigen(Eigen::Vector2i(7, 8)) == Tensor(std::vector<int>{7, 8}, {2}));
}

template <typename T>
concept Viewable = requires { as_matrix<float>(std::declval<T>()); };
static_assert(Viewable<Tensor&> && !Viewable<Tensor>);

template <typename T>
concept Adoptable = requires { from_eigen(std::declval<T>()); };
static_assert(Adoptable<RowMajorMatrix<float>> && !Adoptable<Eigen::MatrixXf>);

TEST(Dlpack, AnExportDescribesTheElementsAndKeepsThemUntilItsDeleter) {
  std::weak_ptr<void> elements;
  DLManagedTensor* managed = to_dlpack(counting({2, 3, 4}, &elements));
  const DLTensor& view = managed->dl_tensor;
  ASSERT_FALSE(elements.expired());
  EXPECT_EQ(view.device.device_type, kDLCPU);
  EXPECT_EQ(view.dtype.code, kDLFloat);
  EXPECT_EQ(view.dtype.bits, 32);
  EXPECT_EQ(Shape(view.shape, view.shape + view.ndim), Shape({2, 3, 4}));
  EXPECT_EQ(Shape(view.strides, view.strides + view.ndim), Shape({12, 4, 1}));
  EXPECT_EQ(static_cast<const float*>(view.data)[23], 23);
  managed->deleter(managed);
  EXPECT_TRUE(elements.expired());
}

TEST(Dlpack, EachTypeComesBackWithoutACopy) {
  for (int dtype = 0; dtype <= static_cast<int>(DType::boolean); ++dtype) {
    for (const Shape& shape : {Shape{}, Shape{2, 3}, Shape{0, 3}}) {
      const Tensor tensor(static_cast<DType>(dtype), shape);
      const Tensor back = from_dlpack(to_dlpack(tensor));
      EXPECT_TRUE(back == tensor) << dtype;
      EXPECT_EQ(back.bytes().data(), tensor.bytes().data());
    }
  }
}

TEST(Dlpack, ShortFloatsAndBoolsHaveTheCodesOfTheStandard) {
  for (const auto& [dtype, code] :
       {std::pair{DType::float16, 2}, {DType::bfloat16, 4}, {DType::boolean, 6}}) {
    DLManagedTensor* managed = to_dlpack(Tensor(dtype, {2}));
    EXPECT_EQ(managed->dl_tensor.dtype.code, code);
    managed->deleter(managed);
  }
}

TEST(Dlpack, AnImportFollowsTheOffsetAndIgnoresTheStridesOfSingleSlices) {
  std::weak_ptr<void> elements;
  DLManagedTensor* managed = to_dlpack(counting({2, 3}, &elements));
  managed->dl_tensor.shape[0] = 1;
  managed->dl_tensor.strides[0] = 99;
  managed->dl_tensor.byte_offset = 3 * sizeof(float);
  Tensor row = from_dlpack(managed)[0];
  EXPECT_TRUE(row == Tensor(std::vector<float>{3, 4, 5}, {3}));
  EXPECT_FALSE(elements.expired());
  row = {};
  EXPECT_TRUE(elements.expired());
}

TEST(Dlpack, ARefusedImportIsStillDeleted) {
  const auto check = [](const std::string& reason, void (*spoil)(DLTensor&)) {
    std::weak_ptr<void> elements;
    DLManagedTensor* managed = to_dlpack(counting({2, 2}, &elements));
    spoil(managed->dl_tensor);
    EXPECT_TRUE(refuses(reason, [&] { from_dlpack(managed); }));
    EXPECT_TRUE(elements.expired()) << reason;
  };
  check("contiguous", [](DLTensor& view) { std::swap(view.strides[0], view.strides[1]); });
  check("host memory", [](DLTensor& view) { view.device.device_type = kDLCUDA; });
  check("128 bits", [](DLTensor& view) { view.dtype.bits = 128; });
  check("4 lanes", [](DLTensor& view) { view.dtype.lanes = 4; });
  check("aligned", [](DLTensor& view) { view.byte_offset = 1; });
  check("negative", [](DLTensor& view) { view.shape[0] = -1; });
  check("no shape", [](DLTensor& view) { view.ndim = -1; });
  check("null", [](DLTensor& view) { view.data = nullptr; });
  EXPECT_TRUE(refuses("null", [] { from_dlpack(nullptr); }));
}

}  // namespace
}  // namespace headrace
