#pragma once

#include <filesystem>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "headrace/account.h"
#include "headrace/datasets.h"

namespace headrace::detail {

/// The split that `options` asks for, out of those `available`; undivided data has only "train".
/// Any other is a `UsageError`.
std::string choose_split(const std::filesystem::path& path, const OpenOptions& options,
                         std::span<const std::string_view> available);

/// The split that `options` asks for, out of splits under their usual names: "val" finds "valid",
/// and a sole split need not be asked for.
std::string choose_usual_split(const std::filesystem::path& path, const OpenOptions& options,
                               const std::set<std::string_view>& available);

/// An account of the split that was chosen. Data with only "train" is undivided.
Account account_of_split(std::string format, std::string split,
                         const std::set<std::string_view>& available);

/// A `UsageError` if a split is asked of undivided data.
void expect_no_split(const std::filesystem::path& path, const OpenOptions& options);

}  // namespace headrace::detail
