#include "src/stream/account.h"

#include <ostream>
#include <set>
#include <span>

#include <fmt/format.h>

#include "src/base/core/access.h"
#include "src/base/text/escape.h"
#include "src/stream/reader.h"

namespace headrace {
namespace detail {
namespace {

/// What the parts have for one of an account's names, each once.
std::string joined_name(const std::vector<Dataset>& parts, std::string Account::*member) {
  std::set<std::string_view> seen = {""};
  std::string joined;
  for (const Dataset& part : parts) {
    const std::string& name = Access::impl(part)->account().*member;
    if (seen.insert(name).second) joined.append(joined.empty() ? "" : "+").append(name);
  }
  return joined;
}

/// As many as make a line or two.
std::string first_names(std::span<const std::string> names) {
  constexpr std::size_t most_shown = 12;
  constexpr std::size_t longest_name = 60;
  std::string text;
  for (const std::string& name : names.first(std::min(names.size(), most_shown))) {
    if (!text.empty()) text += ", ";
    text += name.size() > longest_name ? name.substr(0, longest_name) + "..." : name;
  }
  if (names.size() > most_shown) text += fmt::format(" and {} more", names.size() - most_shown);
  return text;
}

/// Only the first of a heading's lines has it. Empty text has no line.
void write_account_line(std::ostream& out, std::string_view heading, std::string_view text) {
  if (!text.empty()) out << fmt::format("{:<12}{}\n", heading, printable_text(text));
}

}  // namespace

Account joined_account(const std::vector<Dataset>& parts) {
  Account joined{.format = joined_name(parts, &Account::format),
                 .split = joined_name(parts, &Account::split),
                 .target = joined_name(parts, &Account::target),
                 .encoding = joined_name(parts, &Account::encoding)};
  std::set<std::string_view> splits;
  std::set<std::string_view> passed_over;
  for (const Dataset& part : parts) {
    const Account& theirs = Access::impl(part)->account();
    for (const std::string& split : theirs.splits) {
      if (splits.insert(split).second) joined.splits.push_back(split);
    }
    for (const PassedOver& passed : theirs.passed_over) {
      if (passed_over.insert(passed.what).second) joined.passed_over.push_back(passed);
    }
    if (!joined.first_label) joined.first_label = theirs.first_label;
  }
  return joined;
}

}  // namespace detail

Account account(const Dataset& dataset) {
  Account whole = detail::Access::impl(dataset)->account();
  whole.examples = dataset.size();
  whole.schema = dataset.schema();
  return whole;
}

std::ostream& operator<<(std::ostream& out, const Account& account) {
  using detail::first_names;
  using detail::write_account_line;
  write_account_line(out, "format", account.format);
  if (!account.splits.empty()) {
    write_account_line(out, "split",
                       fmt::format("{} (of {})", account.split, first_names(account.splits)));
  }
  write_account_line(out, "examples", std::to_string(account.examples));
  std::string_view heading = "sources";
  for (const SourceSpec& source : account.schema.sources) {
    const std::string_view kind = to_string(source.kind.value_or(SourceKind::unknown));
    write_account_line(out, heading, fmt::format("{}, {}", to_string(source), kind));
    heading = "";
  }
  write_account_line(out, "target", account.target);
  if (const std::vector<std::string>& classes = account.schema.classes; !classes.empty()) {
    write_account_line(out, "classes", fmt::format("{}: {}", classes.size(), first_names(classes)));
  }
  if (account.first_label) {
    write_account_line(
        out, "labels",
        fmt::format("numbers, which count those classes from {}", *account.first_label));
  }
  write_account_line(out, "encoding", account.encoding);
  heading = "passed over";
  for (const auto& [what, remedy] : account.passed_over) {
    write_account_line(out, heading, remedy.empty() ? what : fmt::format("{}; {}", what, remedy));
    heading = "";
  }
  return out;
}

}  // namespace headrace
