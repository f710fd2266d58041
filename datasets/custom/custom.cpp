#include <cstdlib>
#include <typeinfo>

#include <cxxabi.h>
#include <libdeflate.h>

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

/// The name of a reader's class, without its namespaces and template arguments.
std::string class_name(const ExampleReader& reader) {
  const char* mangled = typeid(reader).name();
  const std::unique_ptr<char, decltype(&std::free)> readable(
      abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr), &std::free);
  std::string_view name = readable != nullptr ? readable.get() : mangled;
  name = name.substr(0, name.find('<'));
  const std::size_t colon = name.rfind(':');
  return std::string(colon == std::string_view::npos ? name : name.substr(colon + 1));
}

std::uint32_t checksum_of(const Example& example) {
  std::uint32_t checksum = 0;
  const auto add = [&](std::span<const std::byte> bytes) {
    // A null buffer would start the checksum again.
    if (!bytes.empty()) checksum = libdeflate_crc32(checksum, bytes.data(), bytes.size());
  };
  for (const auto& [name, tensor] : example) {
    add(std::as_bytes(std::span(tensor.shape())));
    add(tensor.bytes());
  }
  return checksum;
}

class CustomReader final : public Reader, public CustomCode {
 public:
  CustomReader(std::shared_ptr<const ExampleReader> user, const CustomDatasetOptions& options)
      : Reader(user->size(), checked_schema(user->schema(), "custom data set")),
        traits_{.name = options.name.empty() ? class_name(*user) : options.name,
                .is_deterministic = options.deterministic,
                .blocks = user->blocks(),
                .size = size()},
        user_(std::move(user)) {}

  std::string key(std::size_t index) const override { return user_->key(index); }
  std::string origin(std::size_t index) const override { return "example " + key(index); }

  Record fetch(std::size_t index, std::size_t source, const Fetch& fetch) const override {
    const Got* got = already_got(index, fetch);
    if (got == nullptr) {
      if (traits_.blocks && !fetch.ask_to_wait()) return Pending{};
      got = get(index, fetch);
    }
    const SourceSpec& spec = schema().sources[source];
    const Tensor& tensor = got->example.at(spec.name);
    if (is_image_file(tensor, spec)) return EncodedImage{tensor.values<std::uint8_t>()};
    return record_of(tensor);
  }

  CustomExample custom(std::size_t index) const override { return {this, index}; }
  const CustomTraits& traits() const override { return traits_; }

  std::uint32_t checksum(std::size_t index, const Fetch& fetch) const override {
    return checksum_of(already_got(index, fetch)->example);
  }

  std::uint32_t checksum_anew(std::size_t index) const override {
    return checksum_of(ask_user(index));
  }

 private:
  struct Got {
    const Reader* reader;
    std::size_t index;
    Example example;
    /// Records may still point into what was got before with the same scratch.
    std::shared_ptr<const void> earlier;
  };

  const Got* already_got(std::size_t index, const Fetch& fetch) const {
    const auto* got = static_cast<const Got*>(fetch.scratch().kept().get());
    return got != nullptr && got->reader == this && got->index == index ? got : nullptr;
  }

  Example ask_user(std::size_t index) const {
    try {
      return user_->get(index, current_stop_token());
    } catch (const DataError& error) {
      fail<DataError>("{}: {}", origin(index), error.what());
    } catch (...) {
      fail_in_user_code(origin(index));
    }
  }

  const Got* get(std::size_t index, const Fetch& fetch) const {
    const std::string place = origin(index);
    Example example = ask_user(index);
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

  CustomTraits traits_;
  std::shared_ptr<const ExampleReader> user_;
};

std::shared_ptr<const Reader> make_custom_reader(std::shared_ptr<const ExampleReader> user,
                                                 const CustomDatasetOptions& options) {
  if (user == nullptr) fail<UsageError>("custom data set: the reader is null");
  return std::make_shared<CustomReader>(std::move(user), options);
}

}  // namespace
}  // namespace detail

CustomDataset::CustomDataset(std::shared_ptr<const ExampleReader> reader,
                             const CustomDatasetOptions& options)
    : Dataset(detail::make_custom_reader(std::move(reader), options)) {}

}  // namespace headrace
