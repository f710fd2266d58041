#include "training/backend/cuda/clipper.h"

#include <algorithm>

namespace headrace::detail::gpu {
namespace {

template <typename Use>
void for_each_group(Clipper::Gradients gradients, const Use& use) {
  while (!gradients.empty()) {
    GradientGroup group{.count = std::min(GradientGroup::capacity, gradients.size())};
    for (std::size_t each = 0; each < group.count; ++each) {
      group.arrays[each] = gradients[each].data();
      group.sizes[each] = gradients[each].size();
    }
    group.longest = std::ranges::max(group.sizes);
    use(group);
    gradients = gradients.subspan(group.count);
  }
}

}  // namespace

void Clipper::clip(Gradients gradients, double max_norm) {
  measure(gradients, max_norm);
  for_each_group(gradients, [&](const GradientGroup& group) {
    queue_.launch(ScaleKernel{group, 1, norm_.get()});
  });
}

double Clipper::sum_of_squares(Gradients gradients) {
  measure(gradients, 1);
  queue_.copy(norm_.get(), sizeof(GradientNorm), norm_on_host_.get(), cudaMemcpyDeviceToHost);
  queue_.wait();
  return norm_on_host_->squares;
}

void Clipper::scale(Gradients gradients, float factor) const {
  for_each_group(gradients, [&](const GradientGroup& group) {
    queue_.launch(ScaleKernel{group, factor, nullptr});
  });
}

void Clipper::measure(Gradients gradients, double max_norm) {
  const std::size_t groups = groups_of(GradientGroup::capacity, gradients.size());
  double* sums = block_sums_.at_least(queue_.context(), groups * queue_.most_blocks());
  std::size_t count = 0;
  for_each_group(gradients, [&](const GradientGroup& group) {
    count += queue_.launch(SquaresKernel{group, sums + count});
  });
  queue_.launch(NormKernel{sums, count, max_norm, norm_.get()});
}

}  // namespace headrace::detail::gpu
