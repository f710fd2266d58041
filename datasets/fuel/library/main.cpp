// The program of a `LibraryProcess`. Its arguments are the paths of libhdf5 and of a file. It
// answers the questions on its standard input, which is a socket, until that is closed.

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <vector>

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "datasets/fuel/library/attribute.h"
#include "datasets/fuel/library/storage.h"
#include "datasets/fuel/library/time_limit.h"

namespace headrace::detail::fuel {
namespace {

Message split_table(hid_t file) {
  const auto table = within("attribute", "split", [&] { return Attribute::find(file, "split"); });
  if (!table) {
    fail<BadFile>("it is HDF5, but not in Fuel's H5PYDataset layout: it has no attribute 'split'");
  }
  return within("attribute", "split", [&] {
    const auto splits = table->texts("split");
    const auto sources = table->texts("source");
    const auto starts = table->integers("start");
    const auto stops = table->integers("stop");
    const auto available = table->integers("available");
    // Early versions of Fuel wrote no indices.
    const auto indices = table->has_column("indices") ? table->references("indices")
                                                      : std::vector<hobj_ref_t>(splits.size());
    if (splits.empty()) fail<BadFile>("it is empty");
    Message rows;
    for (std::size_t i = 0; i < splits.size(); ++i) {
      rows.put_list(splits[i]).put_list(sources[i]);
      rows.put(SplitRows{starts[i], stops[i], indices[i], available[i] != 0});
    }
    return rows;
  });
}

Message placement_of(const OpenArray& array, hid_t file) {
  check_storage(array);
  Message placement;
  placement.put(is_stored_elsewhere(array));
  if (const std::optional<Layout> layout = find_layout(array, file)) {
    placement.put(layout->rows_per_chunk).put_list(layout->filters).put(layout->only_chunk);
  }
  return placement;
}

/// libhdf5 locks a file while it may write to it. The kernel lists this machine's locks, so that
/// finding one takes none.
bool is_open_for_writing(const char* path) {
  struct stat status {};
  if (stat(path, &status) != 0) return false;
  const std::string file =
      fmt::format(" {:02x}:{:02x}:{} ", major(status.st_dev), minor(status.st_dev), status.st_ino);
  std::ifstream locks("/proc/locks");
  for (std::string lock; std::getline(locks, lock);) {
    const auto has = [&lock](std::string_view word) { return lock.find(word) != lock.npos; };
    if (has(file) && has(": FLOCK ") && has(" WRITE ")) return true;
  }
  return false;
}

/// A file, and the arrays in it that have been asked about.
class OpenFile {
 public:
  explicit OpenFile(const char* path) {
    constexpr unsigned read_only = 0;  // H5F_ACC_RDONLY
    if (is_open_for_writing(path)) fail<BadFile>("it is open for writing; close it first");
    const Hdf5 hdf5;
    file_ = hdf5.own(hdf5->H5Fopen(path, read_only, H5P_DEFAULT));
  }

  std::string answer(Message message) {
    using Kind = Question::Kind;
    const auto question = message.take<Question>();
    if (question.kind == Kind::splits) return split_table(file_.get()).bytes();
    const ArrayPath path{message.take_list<std::string>(), message.take<std::uint64_t>(),
                         message.take<bool>()};
    if (!arrays_.contains(path)) arrays_.emplace(path, OpenArray::find(file_.get(), path));
    const std::optional<OpenArray>& array = arrays_.at(path);
    if (!array) return "";
    switch (question.kind) {
      case Kind::facts:
        return Message().put(array->facts()).put_list(array->shape()).bytes();
      case Kind::placement:
        return placement_of(*array, file_.get()).bytes();
      case Kind::chunk:
        return Message().put(find_chunk(*array, question.rows.begin)).bytes();
      case Kind::sequence:
        return array->read_sequence(question.rows.begin);
      default:
        return array->read(question.rows, question.dtype);
    }
  }

 private:
  Handle file_;
  std::map<ArrayPath, std::optional<OpenArray>> arrays_;
};

/// The Python wheel runs on a glibc that has no `closefrom`.
void close_inherited_files() {
  std::vector<int> numbers;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    numbers.push_back(std::stoi(entry.path().filename()));
  }
  for (const int number : numbers) {
    if (number > STDERR_FILENO) close(number);
  }
}

/// Whatever a file makes of this process must cost the host nothing.
void keep_apart_from_host() {
  prctl(PR_SET_NAME, "headrace-hdf5");
  close_inherited_files();
  std::signal(SIGPROF, SIG_DFL);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  std::ofstream("/proc/self/oom_score_adj") << 1000;
}

void answer_questions(const char* path) {
  std::optional<OpenFile> file;
  while (std::optional<Packet> question = receive_packet(STDIN_FILENO)) {
    limit_time();
    try {
      if (!file) file.emplace(path);
      send_packet(STDIN_FILENO, file->answer(Message(std::move(question->bytes))));
    } catch (const BadFile& cause) {
      send_packet(STDIN_FILENO, cause.what(), true);
    }
  }
}

}  // namespace
}  // namespace headrace::detail::fuel

int main(int count, char** arguments) {
  using namespace headrace::detail::fuel;
  if (count != 3) return EXIT_FAILURE;
  try {
    keep_apart_from_host();
    Hdf5::load(arguments[1]);
  } catch (const std::exception& cause) {
    send_packet(STDIN_FILENO, cause.what(), true);
    return EXIT_FAILURE;
  }
  try {
    send_packet(STDIN_FILENO, "");
    answer_questions(arguments[2]);
  } catch (const std::exception&) {
    return EXIT_FAILURE;
  }
}
