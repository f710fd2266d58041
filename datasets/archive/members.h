#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "datasets/common/columns.h"
#include "headrace/datasets.h"

namespace headrace::detail {

/// The files in one or more archives, as if all were unpacked into one folder.
class ArchivedFolder {
 public:
  struct Member {
    std::string_view path;
    /// Its archive's place among `archives`.
    std::size_t archive = 0;
  };

  virtual ~ArchivedFolder() = default;

  /// Up to `count` bytes from a member's start; nothing if they cannot be had.
  virtual std::optional<std::string> read_start(std::size_t member, std::size_t count) const = 0;

  /// The column of some members' images, which may outlive this.
  virtual std::shared_ptr<const Column> images(std::span<const std::size_t> chosen) const = 0;

  std::vector<std::string> archives;
  std::vector<Member> members;
};

/// The images among the members, with the layout, labels, order and keys that the unpacked folder
/// would give. `name` stands for that folder in errors. `account` has the format, and what is known
/// of the archives themselves.
Dataset open_archived_folder(const ArchivedFolder& folder, const std::filesystem::path& name,
                             const OpenOptions& options, Account account);

}  // namespace headrace::detail
