#include "headrace/custom_dataset.h"
#include "src/base/core/declared.h"
#include "src/base/core/faults.h"
#include "src/stream/declarations.h"
#include "src/stream/reader.h"

namespace headrace {
namespace detail {
namespace {

bool is_image_file(const Tensor& tensor, const SourceSpec& spec) {
  return may_be_decoded(spec) && tensor.dtype() == DType::uint8 && tensor.shape().size() == 1;
}

class CustomReader final : public Reader {
 public:
  explicit CustomReader(std::shared_ptr<const ExampleReader> user)
      : Reader(user->size(), checked_schema(user->schema(), "custom data set")),
        blocks_(user->blocks()),
        user_(std::move(user)) {}

  std::string key(std::size_t index) const override { return user_->key(index); }
  std::string origin(std::size_t index) const override { return "example " + key(index); }

  Record fetch(std::size_t index, std::size_t source, const Fetch& fetch) const override {
    const auto* got = static_cast<const Got*>(fetch.scratch().kept().get());
    if (got == nullptr || got->reader != this || got->index != index) {
      if (blocks_ && !fetch.ask_to_wait()) return Pending{};
      got = get(index, fetch);
    }
    const SourceSpec& spec = schema().sources[source];
    const Tensor& tensor = got->example.at(spec.name);
    if (is_image_file(tensor, spec)) return EncodedImage{tensor.values<std::uint8_t>()};
    return record_of(tensor);
  }

 private:
  struct Got {
    const Reader* reader;
    std::size_t index;
    Example example;
    /// Records may still point into what was got before with the same scratch.
    std::shared_ptr<const void> earlier;
  };

  const Got* get(std::size_t index, const Fetch& fetch) const {
    const std::string place = origin(index);
    Example example;
    try {
      example = user_->get(index, current_stop_token());
    } catch (const DataError& error) {
      fail<DataError>("{}: {}", place, error.what());
    } catch (...) {
      fail_in_user_code(place);
    }
    check_source_count(example.size(), schema(), place);
    for (const SourceSpec& spec : schema().sources) {
      const Tensor& tensor = declared_tensor(example, spec, place);
      fetch.scratch().charge(tensor.bytes().size());
      if (is_image_file(tensor, spec)) continue;
      check_row(record_of(tensor), tensor.dtype(), spec, schema(), place);
    }
    std::shared_ptr<const void>& kept = fetch.scratch().kept();
    kept = std::make_shared<const Got>(Got{this, index, std::move(example), kept});
    return static_cast<const Got*>(kept.get());
  }

  bool blocks_;
  std::shared_ptr<const ExampleReader> user_;
};

std::shared_ptr<const Reader> make_custom_reader(std::shared_ptr<const ExampleReader> user) {
  if (user == nullptr) fail<UsageError>("custom data set: the reader is null");
  return std::make_shared<CustomReader>(std::move(user));
}

}  // namespace
}  // namespace detail

CustomDataset::CustomDataset(std::shared_ptr<const ExampleReader> reader)
    : Dataset(detail::make_custom_reader(std::move(reader))) {}

}  // namespace headrace
