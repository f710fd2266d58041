// Arrow's streams, which come in capsules, and Parquet, which python/headrace/_parquet.py decodes.

#include <deque>
#include <utility>

#include "define.h"
#include "module.h"
#include "open_options.h"

namespace headrace::python {

/// A stream and all that it has given.
struct StreamContents {
  ArrowArrayStream stream;
  std::deque<ArrowArray> arrays{};
};

namespace {

/// Moves the stream out of a capsule from `__arrow_c_stream__`.
ArrowArrayStream take_stream(nb::handle capsule, const char* name) {
  if (PyCapsule_IsValid(capsule.ptr(), "arrow_array_stream") == 0) {
    fail_type(name, "a capsule with an Arrow stream", capsule);
  }
  auto* given =
      static_cast<ArrowArrayStream*>(PyCapsule_GetPointer(capsule.ptr(), "arrow_array_stream"));
  if (given->release == nullptr) throw UsageError(std::string(name) + ": its stream was used up");
  const ArrowArrayStream taken = *given;
  given->release = nullptr;
  return taken;
}

void release_contents(void* pointer) noexcept {
  const std::unique_ptr<StreamContents> contents(static_cast<StreamContents*>(pointer));
  for (ArrowArray& array : contents->arrays) {
    if (array.release != nullptr) array.release(&array);
  }
  contents->stream.release(&contents->stream);
}

}  // namespace

/// Releasing an array may take the GIL, as pyarrow does for one that NumPy owns, and the thread
/// that drops a data set must not. So a Python object owns them, and the library only borrows them.
struct LentStream {
  Held owner;
  StreamContents* contents = nullptr;

  ArrowArrayStream borrow() const {
    return {.get_schema =
                [](ArrowArrayStream* self, ArrowSchema* out) {
                  return lent_by(self).get_schema(&lent_by(self), out);
                },
            .get_next = borrow_next,
            .get_last_error =
                [](ArrowArrayStream* self) { return lent_by(self).get_last_error(&lent_by(self)); },
            .release = give_back<ArrowArrayStream>,
            .private_data = new LentStream(*this)};
  }

 private:
  static ArrowArrayStream& lent_by(ArrowArrayStream* borrowed) {
    return static_cast<LentStream*>(borrowed->private_data)->contents->stream;
  }

  static int borrow_next(ArrowArrayStream* self, ArrowArray* out) {
    const LentStream& lender = *static_cast<LentStream*>(self->private_data);
    const int code = lent_by(self).get_next(&lent_by(self), out);
    if (code != 0 || out->release == nullptr) return code;
    lender.contents->arrays.push_back(*out);
    out->release = give_back<ArrowArray>;
    out->private_data = new LentStream(lender);
    return 0;
  }

  template <typename Struct>
  static void give_back(Struct* borrowed) {
    delete static_cast<LentStream*>(borrowed->private_data);
    borrowed->release = nullptr;
  }
};

template <>
struct Convert<LentStream> {
  static LentStream in(nb::handle capsule, const char* name) {
    auto* contents = new StreamContents{take_stream(capsule, name)};
    return {hold(nb::capsule(contents, release_contents)), contents};
  }
};

/// A decoder's stream is used up and released by the thread that opens, which holds no lock.
template <>
struct Convert<ArrowArrayStream> {
  static ArrowArrayStream in(nb::handle capsule, const char* name) {
    return take_stream(capsule, name);
  }
};

HEADRACE_RECORD(ArrowOptions, columns, as_table, root);
HEADRACE_HANDLE(ParquetFile);

namespace {

using DecodeInPython = std::function<ArrowArrayStream(const ParquetFile&)>;

Dataset open_stream(const LentStream& lent, const OpenOptions& options, const ArrowOptions& arrow,
                    const std::string& name, const std::optional<Tensor>& rows,
                    const std::vector<std::string>& splits) {
  ArrowPart part{.name = name, .splits = splits};
  if (rows) {
    const auto numbers = rows->values<std::uint64_t>();
    part.rows.emplace(numbers.begin(), numbers.end());
  }
  ArrowArrayStream stream = lent.borrow();
  return ArrowDataset(&stream, options, arrow, part);
}

Dataset open_path(const std::filesystem::path& path, const DecodeInPython& decode,
                  const OpenOptions& options, const ArrowOptions& arrow) {
  const auto decoder = [&](const ParquetFile& file, ArrowArrayStream* out) { *out = decode(file); };
  return open_with_parquet(path, decoder, options, arrow);
}

Tensor read_part(const ParquetFile& file, std::uint64_t offset, std::uint32_t size) {
  Tensor bytes(DType::uint8, {size});
  if (size > 0) file.bytes->read(offset, bytes.bytes());
  return bytes;
}

}  // namespace

void bind_arrow(nb::module_& module) {
  constexpr Runs quick = Runs::with_gil;
  const nb::class_<ParquetFile> file(module, "ParquetFile");
  define<quick>(file, "path", [](const ParquetFile& self) { return self.path; });
  define<quick>(file, "columns", [](const ParquetFile& self) { return self.columns; });
  define(file, "size", [](const ParquetFile& self) { return self.bytes->size(); });
  define(file, "read", {"self", "offset", "size"}, &read_part);
  define<Runs::abandonably>(module, "open", {"path", "decode", "options", "options"}, &open_path);
  define<Runs::abandonably>(module, "arrow_dataset",
                            {"data", "options", "options", "name", "rows", "splits"}, &open_stream);
}

}  // namespace headrace::python
