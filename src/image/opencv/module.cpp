// The shared library that opencv.h describes. What batches take from it is computed in integers,
// or in sums of whole numbers, and so has the same bytes on every processor.

#include <algorithm>
#include <cmath>
#include <mutex>
#include <stdexcept>
#include <string>
#include <vector>

#include <opencv2/core/utility.hpp>
#include <opencv2/imgproc.hpp>

#include "src/image/opencv.h"

#ifdef HEADRACE_SHARED_OPENCV
// The loader's workers are the threads, and a pool of OpenCV's own would not survive a fork.
[[gnu::constructor]] static void turn_off_thread_pool() {
  cv::setNumThreads(1);
}
#else
// With these, the linker leaves out OpenCV's thread pools. The loader's workers are the threads.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cv::ParallelLoopBody::~ParallelLoopBody() = default;
void cv::parallel_for_(const Range& range, const ParallelLoopBody& body, double /*stripes*/) {
  if (!range.empty()) body(range);
}
int cv::getNumThreads() {
  return 1;
}
int cv::getNumberOfCPUs() {
  return 1;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
#endif

// These are there only in a program that looks for leaks.
extern "C" [[gnu::weak]] void __lsan_disable();
extern "C" [[gnu::weak]] void __lsan_enable();

/// Stands for the functions of other libraries that module.cmake lists.
extern "C" void headrace_never_called() {
  throw std::logic_error("OpenCV needs a library that Headrace's copy of it lacks");
}

namespace headrace::detail {
namespace {

constexpr int font = cv::FONT_HERSHEY_SIMPLEX;
constexpr double font_scale = 0.36;

std::vector<cv::Mat> planes_of(const Canvas& image) {
  std::vector<cv::Mat> planes;
  planes.reserve(image.channels);
  for (int channel = 0; channel < image.channels; ++channel) {
    planes.emplace_back(image.size.height, image.size.width, CV_8U,
                        image.data + channel * image.size.area());
  }
  return planes;
}

/// OpenCV makes its tables for CIELAB once, and keeps no pointer to some of them.
void make_lab_tables() {
  if (__lsan_disable != nullptr) __lsan_disable();
  cv::Mat pixel = cv::Mat::zeros(1, 1, CV_8UC3);
  cv::cvtColor(pixel, pixel, cv::COLOR_RGB2Lab);
  if (__lsan_enable != nullptr) __lsan_enable();
}

void convert_colors(const Canvas& image, cv::ColorConversionCodes conversion) {
  static std::once_flag has_tables;
  std::call_once(has_tables, make_lab_tables);
  std::vector<cv::Mat> planes = planes_of(image);
  cv::Mat pixels;
  cv::merge(planes, pixels);
  cv::cvtColor(pixels, pixels, conversion);
  cv::split(pixels, planes.data());
}

void rgb_to_lab(const Canvas& image) {
  convert_colors(image, cv::COLOR_RGB2Lab);
}

void lab_to_rgb(const Canvas& image) {
  convert_colors(image, cv::COLOR_Lab2RGB);
}

void median_blur(const Canvas& image, int kernel_size) {
  for (cv::Mat& plane : planes_of(image)) cv::medianBlur(plane.clone(), plane, kernel_size);
}

void motion_blur(const Canvas& image, Point end) {
  const cv::Point reach(cvRound(end.x), cvRound(end.y));
  const cv::Point middle(std::abs(reach.x), std::abs(reach.y));
  cv::Mat line = cv::Mat::zeros(2 * middle.y + 1, 2 * middle.x + 1, CV_32F);
  cv::line(line, middle - reach, middle + reach, 1);
  const int count = 2 * std::max(middle.x, middle.y) + 1;
  // The sums are whole numbers, so they do not depend on how the processor adds them.
  cv::Mat_<float> sums;
  for (cv::Mat& plane : planes_of(image)) {
    cv::filter2D(plane, sums, CV_32F, line);
    std::transform(sums[0], sums[0] + sums.total(), plane.data,
                   [count](float sum) { return (cvRound(sum) + count / 2) / count; });
  }
}

void remap(const OpenCv::Remapping& job) {
  constexpr std::array types = {0, CV_8U, CV_16U, 0, CV_32F, 0, 0, 0, CV_64F};
  constexpr std::array filters = {cv::INTER_NEAREST, cv::INTER_LINEAR, cv::INTER_CUBIC};
  const auto whole = [&](const void* values, int type) {
    return cv::Mat(job.size.height, job.size.width, type, const_cast<void*>(values));  // Only read.
  };
  const int type = types[job.element_bytes];
  const cv::Rect window(job.window.columns.begin, job.window.rows.begin, job.window.size().width,
                        job.window.size().height);
  cv::Mat output(window.size(), type, job.output);
  cv::remap(whole(job.image, type), output, whole(job.columns, CV_32F)(window),
            whole(job.rows, CV_32F)(window), filters.at(static_cast<int>(job.filter)),
            cv::BORDER_REFLECT_101);
}

void fill_polygon(const Canvas& mask, std::span<const Point> corners) {
  constexpr int fraction_bits = 8;
  // OpenCV has a pixel's centre at whole numbers.
  const auto fixed = [](double place) { return cvRound((place - 0.5) * (1 << fraction_bits)); };
  std::vector<std::vector<cv::Point>> polygon(1);
  for (const Point& corner : corners) polygon[0].emplace_back(fixed(corner.x), fixed(corner.y));
  cv::fillPoly(planes_of(mask)[0], polygon, 1, cv::LINE_8, fraction_bits);
}

void write_text(const OpenCv::Paper& paper, std::string_view text, Point start,
                const std::array<std::uint8_t, 3>& color) {
  cv::Mat pixels(paper.size.height, paper.size.width, CV_8UC3, paper.pixels);
  cv::putText(pixels, std::string(text), cv::Point2d(start.x, start.y), font, font_scale,
              cv::Scalar(color[0], color[1], color[2]), 1, cv::LINE_AA);
}

int text_width(std::string_view text) {
  return cv::getTextSize(std::string(text), font, font_scale, 1, nullptr).width;
}

}  // namespace

extern "C" const OpenCv headrace_opencv = {rgb_to_lab, lab_to_rgb,   median_blur, motion_blur,
                                           remap,      fill_polygon, write_text,  text_width};

}  // namespace headrace::detail
