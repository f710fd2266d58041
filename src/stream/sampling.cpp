// The schemes that may give an example more than once an epoch, or not at all.

#include <algorithm>
#include <cmath>

#include "headrace/scheme.h"
#include "src/base/core/fail.h"
#include "src/base/random/hash.h"
#include "src/base/random/permutation.h"
#include "src/stream/labels.h"
#include "src/stream/ordering.h"

namespace headrace {
namespace detail {
namespace {

class Sampling : public Ordering {
 public:
  template <typename Options>
  explicit Sampling(const Options& scheme)
      : Ordering(scheme.batch_size, scheme.drop_last), epoch_size_(scheme.examples_per_epoch) {}

  std::size_t epoch_size(std::size_t dataset_size) const final {
    return epoch_size_ > 0 ? epoch_size_ : dataset_size;
  }

 private:
  std::size_t epoch_size_;
};

class Weighted final : public Sampling {
 public:
  explicit Weighted(const WeightedScheme& scheme) : Sampling(scheme), sums_(scheme.weights) {
    double sum = 0;
    for (std::size_t index = 0; index < sums_.size(); ++index) {
      if (!(sums_[index] >= 0)) {
        fail<UsageError>("weighted scheme: weight {} is {}", index, sums_[index]);
      }
      sum += sums_[index];
      sums_[index] = sum;
    }
    if (!std::isnormal(sum)) fail<UsageError>("weighted scheme: the weights add up to {}", sum);
    text_ = fmt::format("weighted({:016x})", hash_bytes(std::as_bytes(std::span(scheme.weights))));
  }

  std::shared_ptr<const Ordering> bind(const Reader& reader) const override {
    if (sums_.size() == reader.size()) return shared_from_this();
    fail<UsageError>("weighted scheme: there are {} weights for {} examples", sums_.size(),
                     reader.size());
  }

  std::string text() const override { return text_; }

  void fill(const Epoch& epoch, std::size_t first_position,
            std::span<std::size_t> indices) const override {
    for (std::size_t& index : indices) {
      Random random(epoch.seed, "weighted_scheme", {epoch.number, first_position++});
      const double point =
          std::min(random.uniform() * sums_.back(), std::nextafter(sums_.back(), 0));
      index = std::ranges::upper_bound(sums_, point) - sums_.begin();
    }
  }

 private:
  /// The running sums of the weights, one for each example.
  std::vector<double> sums_;
  std::string text_;
};

class ClassBalanced final : public Sampling {
 public:
  explicit ClassBalanced(const ClassBalancedScheme& scheme) : Sampling(scheme) {}

  std::shared_ptr<const Ordering> bind(const Reader& reader) const override {
    auto bound = std::make_shared<ClassBalanced>(*this);
    bound->members_ = members_by_class(reader, "class-balanced scheme");
    return bound;
  }

  std::string text() const override { return "class_balanced"; }

  void fill(const Epoch& epoch, std::size_t first_position,
            std::span<std::size_t> indices) const override {
    for (std::size_t& index : indices) {
      const std::size_t round = first_position / members_.size();
      const Permutation turns(members_.size(),
                              Random(epoch.seed, "class_turns", {epoch.number, round}));
      const std::size_t label = turns(first_position++ % members_.size());
      const std::vector<std::size_t>& members = members_[label];
      const Permutation order(
          members.size(),
          Random(epoch.seed, "class_members", {epoch.number, round / members.size(), label}));
      index = members[order(round % members.size())];
    }
  }

 private:
  std::vector<std::vector<std::size_t>> members_;
};

class Repeated final : public Sampling {
 public:
  explicit Repeated(const RepeatedScheme& scheme)
      : Sampling(scheme), repeats_(scheme.repeats), group_(scheme.batch_size) {
    if (repeats_ == 0) fail<UsageError>("repeated scheme: repeats must be at least 1");
  }

  std::shared_ptr<const Ordering> bind(const Reader& reader) const override {
    if (reader.size() == 0) fail<UsageError>("repeated scheme: the data set has no examples");
    return shared_from_this();
  }

  std::string text() const override { return fmt::format("repeated({}, {})", repeats_, group_); }

  void fill(const Epoch& epoch, std::size_t first_position,
            std::span<std::size_t> indices) const override {
    for (std::size_t& index : indices) {
      const std::size_t position = first_position++;
      const std::size_t place = position / group_ / repeats_ * group_ + position % group_;
      const Permutation order(
          epoch.dataset_size,
          Random(epoch.seed, "repeated_scheme", {epoch.number, place / epoch.dataset_size}));
      index = order(place % epoch.dataset_size);
    }
  }

 private:
  std::size_t repeats_;
  /// The examples that come before any of them comes again.
  std::size_t group_;
};

}  // namespace
}  // namespace detail

Scheme::Scheme(const WeightedScheme& scheme) : impl_(std::make_shared<detail::Weighted>(scheme)) {}

Scheme::Scheme(const ClassBalancedScheme& scheme)
    : impl_(std::make_shared<detail::ClassBalanced>(scheme)) {}

Scheme::Scheme(const RepeatedScheme& scheme) : impl_(std::make_shared<detail::Repeated>(scheme)) {}

}  // namespace headrace
