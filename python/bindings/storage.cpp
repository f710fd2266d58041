// Object storage, and storage that is written in Python. The functions that come here are those of
// python/headrace/_storage.py, which wrap the user's.

#include "storage.h"

#include <algorithm>
#include <cstring>
#include <exception>

#include "define.h"
#include "headrace/unreadable_file.h"
#include "module.h"
#include "stable_abi.h"

namespace headrace::python {

/// It comes as seconds since 1970.
template <>
struct Convert<std::chrono::system_clock::time_point> {
  static std::chrono::system_clock::time_point in(nb::handle value, const char* name) {
    // Further from 1970, it would overflow in nanoseconds.
    const double seconds = std::clamp(from_python<double>(value, name), 0.0, 9e9);
    return std::chrono::system_clock::from_time_t(static_cast<std::time_t>(seconds));
  }
};

using FileKind = FileInfo::Kind;
HEADRACE_CHOICES(FileKind, file, folder, other);
HEADRACE_RECORD(FileInfo, kind, size, version);
HEADRACE_RECORD(FolderEntry, name, is_folder, version);
HEADRACE_RECORD(S3Credentials, access_key_id, secret_access_key, session_token, expires_at);
HEADRACE_RECORD(RemoteOptions, endpoint, region, profile, credentials, anonymous, ca_bundle,
                stall_seconds, attempts);

/// A Python object that any thread may keep.
struct HeldObject {
  Held object;
};

template <>
struct Convert<HeldObject> {
  static HeldObject in(nb::handle value, const char* /*name*/) { return {hold(value)}; }
  static nb::object out(const HeldObject& held) { return nb::borrow(held.object.get()); }
};

struct OpenedFile {
  /// What Python knows the file by.
  HeldObject token;
  std::uint64_t size = 0;
  std::string version;
};

HEADRACE_RECORD(OpenedFile, token, size, version);

/// The bytes of a contiguous `memoryview`, which can be copied without the GIL.
struct ViewedBytes {
  Held view;
  std::span<const std::byte> bytes;
};

template <>
struct Convert<ViewedBytes> {
  static ViewedBytes in(nb::handle value, const char* name) {
    if (!PyMemoryView_Check(value.ptr())) fail_type(name, "a memoryview", value);
    const Py_buffer buffer = buffer_of(value);
    const auto size = static_cast<std::size_t>(buffer.len);
    return {hold(value), {static_cast<const std::byte*>(buffer.buf), size}};
  }
};

struct StorageRefusal {
  std::string cause;
  bool is_lasting = false;
};

HEADRACE_RECORD(StorageRefusal, cause, is_lasting);

/// A tuple is a refusal, and anything else the result.
template <typename Result>
struct StorageAnswer {
  Result result{};
  std::optional<StorageRefusal> refusal{};
};

template <typename Result>
struct Convert<StorageAnswer<Result>> {
  static StorageAnswer<Result> in(nb::handle value, const char* name) {
    if (nb::isinstance<nb::tuple>(value)) return {{}, from_python<StorageRefusal>(value, name)};
    return {from_python<Result>(value, name)};
  }
};

namespace {

template <typename Result>
using AskAboutPath = std::function<StorageAnswer<Result>(const std::filesystem::path&)>;
using ReadBytes =
    std::function<StorageAnswer<ViewedBytes>(const HeldObject&, std::uint64_t, std::size_t)>;

template <typename Function, typename... Values>
auto ask_python(const std::filesystem::path& path, const char* action, const Function& function,
                const Values&... values) {
  const auto message = [&](const std::string& cause) {
    return path.native() + ": " + action + ": " + cause;
  };
  if (current_stop_token().stop_requested()) throw Cancelled("the read is no longer wanted");
  try {
    auto answer = function(values...);
    if (!answer.refusal) return std::move(answer.result);
    if (answer.refusal->is_lasting) throw_unreadable_file(message(answer.refusal->cause));
    throw IoError(message(answer.refusal->cause));
  } catch (const PythonError& error) {
    // Opening passes over some failures to list or describe, and must not pass over these.
    if (error.is_interrupt()) throw;
    std::throw_with_nested(IoError(message(error.what())));
  }
}

class PythonFile final : public ByteSource {
 public:
  PythonFile(std::filesystem::path path, OpenedFile file, ReadBytes read)
      : path_(std::move(path)), file_(std::move(file)), read_(std::move(read)) {}

  std::uint64_t size() const override { return file_.size; }
  std::string version() const override { return file_.version; }

  void read(std::uint64_t offset, std::span<std::byte> buffer) const override {
    if (buffer.empty()) return;
    if (offset > size() || buffer.size() > size() - offset) {
      const std::string byte = std::to_string(std::max(offset, size()) + 1);
      throw_unreadable_file(path_.native() + ": cannot read: it ends before byte " + byte);
    }
    const ViewedBytes got =
        ask_python(path_, "cannot read", read_, file_.token, offset, buffer.size());
    if (got.bytes.size() != buffer.size()) {
      throw IoError(path_.native() + ": cannot read: asked for " + std::to_string(buffer.size()) +
                    " bytes, the storage gave " + std::to_string(got.bytes.size()));
    }
    std::memcpy(buffer.data(), got.bytes.data(), buffer.size());
  }

 private:
  std::filesystem::path path_;
  OpenedFile file_;
  ReadBytes read_;
};

class PythonStorage final : public Storage {
 public:
  using Open = AskAboutPath<OpenedFile>;
  using Describe = AskAboutPath<std::optional<FileInfo>>;
  using List = AskAboutPath<std::vector<FolderEntry>>;

  PythonStorage(Open open, ReadBytes read, Describe describe, List list)
      : open_(std::move(open)),
        read_(std::move(read)),
        describe_(std::move(describe)),
        list_(std::move(list)) {}

  std::unique_ptr<ByteSource> open(const std::filesystem::path& path) const override {
    OpenedFile file = ask_python(path, "cannot open", open_, path);
    return std::make_unique<PythonFile>(path, std::move(file), read_);
  }

  std::optional<FileInfo> describe(const std::filesystem::path& path) const override {
    return ask_python(path, "cannot open", describe_, path);
  }

  std::vector<FolderEntry> list(const std::filesystem::path& folder) const override {
    return ask_python(folder, "cannot list", list_, folder);
  }

 private:
  Open open_;
  ReadBytes read_;
  Describe describe_;
  List list_;
};

}  // namespace

void bind_storage(nb::module_& module) {
  const nb::class_<AnyStorage> storage(module, "Storage");
  module.def("stop_requested", [] { return current_stop_token().stop_requested(); });
  define(module, "remote_storage", {"options"},
         [](const RemoteOptions& options) { return AnyStorage{remote_storage(options)}; });
  define<Runs::with_gil>(
      module, "python_storage", {"open", "read", "describe", "list"},
      [](const PythonStorage::Open& open, const ReadBytes& read,
         const PythonStorage::Describe& describe, const PythonStorage::List& list) {
        return AnyStorage{std::make_shared<PythonStorage>(open, read, describe, list)};
      });
}

}  // namespace headrace::python
