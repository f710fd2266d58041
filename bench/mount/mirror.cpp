#include "mirror.h"

#include <cerrno>
#include <cstdio>

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

namespace headrace::bench {
namespace {

Mirror& mirror() {
  return *static_cast<Mirror*>(fuse_get_context()->private_data);
}

/// Waits as a request does, and returns the folder's descriptor.
int request(std::size_t bytes = 0) {
  mirror().server.serve(bytes);
  return mirror().root;
}

const char* relative(const char* path) {
  return path[1] == '\0' ? "." : path + 1;
}

/// libfuse takes a system call's failure as a negative `errno`.
int answer(ssize_t result) {
  return result < 0 ? -errno : static_cast<int>(result);
}

int descriptor_of(const fuse_file_info* file) {
  return static_cast<int>(file->fh);
}

void* start(fuse_conn_info* connection, fuse_config* config) {
  connection->max_background = 256;
  connection->congestion_threshold = 256;
  // Otherwise the kernel asks for the attributes with only some of a listing's pages.
  connection->want &= ~FUSE_CAP_READDIRPLUS_AUTO;
  config->entry_timeout = 600;
  config->attr_timeout = 600;
  // Otherwise libfuse removes an open file by renaming it.
  config->hard_remove = 1;
  return &mirror();
}

int describe(const char* path, struct stat* status, fuse_file_info* /*file*/) {
  mirror().server.count_lookup();
  return answer(fstatat(request(), relative(path), status, 0));
}

int describe_volume(const char* /*path*/, struct statvfs* status) {
  return answer(fstatvfs(request(), status));
}

int list(const char* path, void* listing, fuse_fill_dir_t add, off_t offset,
         fuse_file_info* /*file*/, fuse_readdir_flags /*flags*/) {
  DIR* const folder = fdopendir(openat(request(), relative(path), O_RDONLY | O_DIRECTORY));
  if (folder == nullptr) return -errno;
  seekdir(folder, offset);
  const bool lists_attributes = mirror().server.settings().lists_attributes;
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): libfuse takes 0 for no flags.
  const auto detail = lists_attributes ? FUSE_FILL_DIR_PLUS : fuse_fill_dir_flags{};
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this stream.
  while (const dirent* entry = readdir(folder)) {
    struct stat status {};
    if (fstatat(dirfd(folder), entry->d_name, &status, 0) != 0) continue;
    if (add(listing, entry->d_name, &status, telldir(folder), detail) != 0) break;
  }
  return answer(closedir(folder));
}

int create_file(const char* path, mode_t mode, fuse_file_info* file) {
  const int root = request();
  if (const int error = mirror().server.failure_of(path)) return -error;
  const int flags = file->flags & (O_ACCMODE | O_CREAT | O_EXCL | O_TRUNC);
  const int descriptor = openat(root, relative(path), flags, mode);
  if (descriptor < 0) return -errno;
  file->fh = descriptor;
  file->direct_io = mirror().server.settings().uncached;
  file->keep_cache = true;
  return 0;
}

int open_file(const char* path, fuse_file_info* file) {
  return create_file(path, 0, file);
}

int read_file(const char* path, char* buffer, std::size_t size, off_t offset,
              fuse_file_info* file) {
  request(size);
  if (const int error = mirror().server.failure_of(path == nullptr ? "" : path, offset)) {
    return -error;
  }
  return answer(pread(descriptor_of(file), buffer, size, offset));
}

int close_file(const char* /*path*/, fuse_file_info* file) {
  return answer(close(descriptor_of(file)));
}

int write_file(const char* /*path*/, const char* buffer, std::size_t size, off_t offset,
               fuse_file_info* file) {
  request(size);
  return answer(pwrite(descriptor_of(file), buffer, size, offset));
}

int make_folder(const char* path, mode_t mode) {
  return answer(mkdirat(request(), relative(path), mode));
}

int remove_file(const char* path) {
  return answer(unlinkat(request(), relative(path), 0));
}

int rename_file(const char* from, const char* to, unsigned flags) {
  const int root = request();
  return answer(renameat2(root, relative(from), root, relative(to), flags));
}

int link_file(const char* from, const char* to) {
  const int root = request();
  return answer(linkat(root, relative(from), root, relative(to), 0));
}

int refuse_lock() {
  request();
  mirror().server.count_lock();
  return -ENOLCK;
}

int refuse_file_lock(const char* /*path*/, fuse_file_info* /*file*/, int operation) {
  return (operation & LOCK_UN) != 0 ? 0 : refuse_lock();
}

int refuse_range_lock(const char* /*path*/, fuse_file_info* /*file*/, int /*command*/,
                      struct flock* range) {
  return range->l_type == F_UNLCK ? 0 : refuse_lock();
}

}  // namespace

fuse_operations mirror_operations(const MountSettings& settings) {
  fuse_operations operations{};
  operations.init = start;
  operations.getattr = describe;
  operations.statfs = describe_volume;
  operations.readdir = list;
  operations.open = open_file;
  operations.read = read_file;
  operations.release = close_file;
  operations.create = create_file;
  operations.write = write_file;
  operations.mkdir = make_folder;
  operations.unlink = remove_file;
  // Without them, the kernel answers `ENOSYS` and `EPERM`.
  if (settings.renames) {
    operations.rename = rename_file;
    operations.link = link_file;
  }
  // Without them, the kernel keeps the locks itself.
  if (!settings.locks) {
    operations.flock = refuse_file_lock;
    operations.lock = refuse_range_lock;
  }
  return operations;
}

}  // namespace headrace::bench
