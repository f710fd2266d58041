#include "define.h"
#include "module.h"
#include "open_options.h"

namespace headrace::python {

HEADRACE_RECORD(ImageListOptions, path_column, label_column, root);
HEADRACE_RECORD(ImageFilesOptions, root, as_pillow);
HEADRACE_RECORD(DeclareOptions, kind, box_format, belongs_to, is_upright);
HEADRACE_RECORD(SplitOptions, valid_fraction, seed, stratify, groups);
HEADRACE_RECORD(KFoldOptions, folds, seed, stratify, groups);

template <>
struct Convert<Split> {
  static nb::object out(const Split& split) {
    return to_python(std::tuple(split.train, split.valid));
  }
};

namespace {

using Path = std::filesystem::path;
using Words = std::vector<std::string>;

template <typename Format, typename... Parameters>
Dataset open_as(const Parameters&... values) {
  return Format(values...);
}

/// An example in the order of its schema, where an `Example` is in that of the names.
std::vector<Source> sources_of_example(const Dataset& dataset, std::size_t index) {
  const Example example = dataset[index];
  std::vector<Source> sources;
  sources.reserve(example.size());
  for (const SourceSpec& spec : dataset.schema().sources) {
    sources.push_back({spec.name, example.at(spec.name)});
  }
  return sources;
}

void bind_formats(nb::module_& module) {
  constexpr Runs slow = Runs::abandonably;
  const auto define_format = [&](const char* name, auto opener) {
    define<slow>(module, name, {"path", "options"}, opener);
  };
  define_format("image_folder", &open_as<ImageFolder, Path, OpenOptions>);
  define_format("dogs_vs_cats", &open_as<DogsVsCats, Path, OpenOptions>);
  define_format("table_dataset", &open_as<TableDataset, Path, OpenOptions>);
  define_format("libsvm_dataset", &open_as<LibsvmDataset, Path, OpenOptions>);
  define<slow>(module, "image_list", {"file", "options", "options"},
               &open_as<ImageList, Path, OpenOptions, ImageListOptions>);
  define<slow>(
      module, "image_files", {"paths", "targets", "options", "options"},
      &open_as<ImageFiles, Words, std::vector<std::int64_t>, OpenOptions, ImageFilesOptions>);
  define<slow>(module, "web_dataset", {"shards", "options", "extra_fields"},
               &open_as<WebDataset, std::vector<Path>, OpenOptions, Words>);
  define<slow>(module, "npy_dataset", {"features", "targets", "options"},
               &open_as<NpyDataset, Path, Path, OpenOptions>);
  define<slow>(module, "idx_dataset", {"features", "targets", "options"},
               &open_as<IdxDataset, Path, Path, OpenOptions>);
  define<slow>(module, "h5py_dataset", {"file", "options", "sources"},
               &open_as<H5PYDataset, Path, OpenOptions, Words>);
  define(module, "array_dataset", {"sources", "classes"},
         [](const std::vector<Source>& sources, const Words& classes) -> Dataset {
           return ArrayDataset(sources, {classes});
         });
}

void bind_batch(nb::module_& module) {
  constexpr Runs quick = Runs::with_gil;
  const nb::class_<Batch> batch(module, "Batch");
  define<quick>(module, "batch", {"sources"},
                [](const std::vector<Source>& sources) { return Batch(sources); });
  define<quick>(batch, "arrays", [](const Batch& self) { return self.sources(); });
  define<quick>(batch, "size", [](const Batch& self) { return self.size(); });
  define(batch, "keys", [](const Batch& self) { return self.keys(); });
}

}  // namespace

void bind_datasets(nb::module_& module) {
  constexpr Runs quick = Runs::with_gil;
  const nb::class_<Dataset> dataset(module, "Dataset");
  define<quick>(dataset, "size", [](const Dataset& self) { return self.size(); });
  define<quick>(dataset, "schema", [](const Dataset& self) { return self.schema(); });
  define(dataset, "key", {"self", "index"},
         [](const Dataset& self, std::size_t index) { return self.key(index); });
  define(dataset, "example", {"self", "index"}, &sources_of_example);
  define(module, "subset", {"dataset", "begin", "end"},
         [](const Dataset& data, std::size_t begin, std::size_t end) {
           return subset(data, begin, end);
         });
  define(module, "subset_at", {"dataset", "indices"},
         [](const Dataset& data, const Tensor& indices) {
           const auto values = indices.values<std::uint64_t>();
           return subset(data, std::vector<std::size_t>(values.begin(), values.end()));
         });
  define(module, "labels", {"dataset", "source"},
         [](const Dataset& data, const std::string& source) { return labels(data, source); });
  define(module, "concatenate", {"parts"}, &concatenate);
  define(module, "accept_damage", {"dataset"}, &accept_damage);
  define(module, "ignore_orientation", {"dataset"}, &ignore_orientation);
  define(module, "declare", {"dataset", "source", "options"}, &declare);
  define(module, "split", {"dataset", "options"}, &split);
  define(module, "k_fold", {"dataset", "options"}, &k_fold);
  define(module, "table_layout", {"dataset"}, &table_layout);
  define<quick>(module, "source_text", {"source"},
                [](const SourceSpec& source) { return to_string(source); });
  bind_formats(module);
  bind_batch(module);
}

}  // namespace headrace::python
