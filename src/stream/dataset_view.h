#pragma once

#include <memory>
#include <utility>

#include "headrace/dataset.h"
#include "src/base/core/access.h"
#include "src/base/core/fail.h"
#include "src/image/bad_image.h"
#include "src/stream/reader.h"

namespace headrace::detail {

/// Where an example of a `DatasetView` is.
struct ExamplePlace {
  const Reader& reader;
  std::size_t index;
  bool ignores_orientation = false;
  bool accepts_damage = false;
};

/// Examples of other data sets. `locate` owns those, and says where each example is.
template <typename Locate>
class DatasetView final : public Reader {
 public:
  DatasetView(std::size_t size, Schema schema, Account account, Locate locate)
      : Reader(size, std::move(schema), std::move(account)), locate_(std::move(locate)) {}

  std::string key(std::size_t index) const override {
    const ExamplePlace found = locate_(index);
    return found.reader.key(found.index);
  }

  std::string origin(std::size_t index) const override {
    const ExamplePlace found = locate_(index);
    return found.reader.origin(found.index);
  }

  Record fetch(std::size_t index, std::size_t source, const Fetch& fetch) const override {
    const ExamplePlace found = locate_(index);
    const Record record = found.reader.fetch(found.index, source, fetch);
    if (is_pending(record)) return record;
    // A declaration gives a source the type of its first file.
    const DType stored = found.reader.schema().sources[source].dtype;
    if (std::holds_alternative<EncodedImage>(record) || stored == schema().sources[source].dtype) {
      return record;
    }
    fail<BadImage>("'{}' holds files of another type in earlier examples",
                   schema().sources[source].name);
  }

  void prefetch(std::size_t index, std::size_t source) const override {
    const ExamplePlace found = locate_(index);
    found.reader.prefetch(found.index, source);
  }

  /// Parts of a concatenation may differ; a wrong answer costs only speed.
  bool is_in_memory(std::size_t source) const override {
    return size() > 0 && locate_(0).reader.is_in_memory(source) &&
           locate_(size() - 1).reader.is_in_memory(source);
  }

  bool ignores_orientation(std::size_t index) const override {
    const ExamplePlace found = locate_(index);
    return found.ignores_orientation || found.reader.ignores_orientation(found.index);
  }

  bool accepts_damage(std::size_t index) const override {
    const ExamplePlace found = locate_(index);
    return found.accepts_damage || found.reader.accepts_damage(found.index);
  }

  bool is_packed() const override { return size() > 0 && locate_(0).reader.is_packed(); }

  const TableFacts* table(std::size_t index) const override {
    const ExamplePlace found = locate_(index);
    return found.reader.table(found.index);
  }

  CustomExample custom(std::size_t index) const override {
    const ExamplePlace found = locate_(index);
    return found.reader.custom(found.index);
  }

  std::optional<Extent> extent(std::size_t index) const override {
    const ExamplePlace found = locate_(index);
    return found.reader.extent(found.index);
  }

 private:
  Locate locate_;
};

template <typename Locate>
Dataset make_view(std::size_t size, const Schema& schema, const Account& account, Locate locate) {
  return Access::make<Dataset>(
      std::make_shared<const DatasetView<Locate>>(size, schema, account, std::move(locate)));
}

/// A view of one data set's examples, which keeps that data set's account.
template <typename Locate>
Dataset make_view(const Dataset& whole, std::size_t size, const Schema& schema, Locate locate) {
  return make_view(size, schema, Access::impl(whole)->account(), std::move(locate));
}

}  // namespace headrace::detail
