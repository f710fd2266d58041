// Data sets, generators and transformers that are written in Python. The functions that come here
// are python/headrace/_custom.py's, which wrap the user's.

#include <variant>

#include "define.h"
#include "module.h"

namespace headrace::python {

/// What a generator gives next: one example or many.
struct Yielded {
  std::variant<Example, Batch> examples;
};

template <>
struct Convert<Yielded> {
  static Yielded in(nb::handle value, const char* name) {
    if (nb::isinstance<Batch>(value)) return {from_python<Batch>(value, name)};
    return {from_python<Example>(value, name)};
  }
};

/// A reader's example. If the example is bad, the reader gives the reason instead.
struct ReadExample {
  Example example;
};

template <>
struct Convert<ReadExample> {
  static ReadExample in(nb::handle value, const char* name) {
    if (nb::isinstance<nb::str>(value)) throw DataError(from_python<std::string>(value, name));
    return {from_python<Example>(value, name)};
  }
};

HEADRACE_HANDLE(std::stop_token);
HEADRACE_RECORD(CustomDatasetOptions, name, deterministic);
HEADRACE_RECORD(MappingOptions, name, dtype, shape, which_sources, adds);
HEADRACE_RECORD(FilterOptions, name, which_sources);
HEADRACE_RECORD(GeneratorOptions, capacity);

namespace {

// A seed for NumPy's generator takes the place of the library's own.
template <typename Value>
using Apply = std::function<Value(const Value&, std::uint64_t seed, const std::stop_token&,
                                  const std::string& key)>;
using Start = std::function<void(std::uint64_t seed, const std::stop_token&, std::uint64_t epoch)>;
using Advance = std::function<std::optional<Yielded>()>;
using Finish = std::function<void()>;
using Keep = std::function<bool(const Example&)>;
using Get = std::function<ReadExample(std::size_t)>;
/// Not a function, because the library names examples at any time, also under its locks.
using Keys = std::vector<std::string>;

class PythonReader final : public ExampleReader {
 public:
  PythonReader(std::size_t size, Schema schema, Get get, Keys keys, bool blocks)
      : size_(size),
        schema_(std::move(schema)),
        get_(std::move(get)),
        keys_(std::move(keys)),
        blocks_(blocks) {}

  std::size_t size() const override { return size_; }
  Schema schema() const override { return schema_; }
  bool blocks() const override { return blocks_; }

  Example get(std::size_t index, const std::stop_token& /*stop*/) const override {
    return get_(index).example;
  }

  std::string key(std::size_t index) const override {
    return keys_.empty() ? ExampleReader::key(index) : keys_.at(index);
  }

 private:
  std::size_t size_;
  Schema schema_;
  Get get_;
  Keys keys_;
  bool blocks_;
};

Dataset make_custom_dataset(std::size_t size, const Schema& schema, const Get& get,
                            const Keys& keys, bool blocks, const CustomDatasetOptions& options) {
  return CustomDataset(std::make_shared<PythonReader>(size, schema, get, keys, blocks), options);
}

template <typename Value>
Pipeline make_mapping(const Apply<Value>& apply, const MappingOptions& options) {
  const auto function = [apply](const Value& input, MappingContext& context) {
    return apply(input, context.random(), context.stop, context.key);
  };
  return Mapping(function, options);
}

Pipeline make_filter(const Keep& keep, const FilterOptions& options) {
  // The library lends these tensors only for the call, and Python may keep or change them.
  const auto on_copies = [keep](Example example) {
    for (auto& [name, tensor] : example) tensor = tensor.clone();
    return keep(example);
  };
  return Filter(on_copies, options);
}

void yield_all(const Advance& advance, GeneratorContext& context) {
  while (const std::optional<Yielded> next = advance()) {
    if (const auto* many = std::get_if<Batch>(&next->examples)) {
      context.yield_many(*many);
    } else {
      context.yield(std::get<Example>(next->examples));
    }
  }
}

Generator make_generator(const Schema& schema, const Start& start, const Advance& advance,
                         const Finish& finish, const GeneratorOptions& options) {
  const auto function = [start, advance, finish](GeneratorContext& context) {
    start(context.random()(), context.stop(), context.epoch());
    try {
      yield_all(advance, context);
    } catch (const std::exception&) {
      finish();
      throw;
    }
    finish();
  };
  return {schema, function, options};
}

}  // namespace

void bind_user_code(nb::module_& module) {
  const nb::class_<std::stop_token> stop(module, "StopToken");
  define<Runs::with_gil>(stop, "stop_requested",
                         [](const std::stop_token& self) { return self.stop_requested(); });
  const nb::class_<Generator> generator(module, "Generator");
  define(module, "generator", {"schema", "start", "advance", "finish", "options"}, &make_generator);
  define(module, "mapping", {"function", "options"}, &make_mapping<Tensor>);
  define(module, "example_mapping", {"function", "options"}, &make_mapping<Example>);
  define(module, "filter", {"function", "options"}, &make_filter);
  define(module, "custom_dataset", {"size", "schema", "get", "keys", "blocks", "options"},
         &make_custom_dataset);
}

}  // namespace headrace::python
