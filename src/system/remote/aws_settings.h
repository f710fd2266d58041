#pragma once

// What AWS's own tools would read: environment variables, ~/.aws/config and ~/.aws/credentials.

#include <functional>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>

namespace headrace::detail {

/// Names and their values. A nested setting is named as in "s3.endpoint_url".
class Settings {
 public:
  /// Empty if it is not set.
  std::string operator[](std::string_view name) const;

  /// An empty value counts as none.
  void set(const std::string& name, std::string_view value);

  /// Adds the settings of `other`, which replace any of the same name.
  void add(const Settings& other);

 private:
  std::map<std::string, std::string, std::less<>> values_;
};

/// The variables that concern remote storage. They are copied at once, since reading them is not
/// safe while another thread sets one.
Settings read_environment();

/// The sections of one of AWS's files, by titles such as "profile work".
std::map<std::string, Settings> read_aws_sections(std::string_view text);

/// A profile from both files, with the S3 endpoint of its `services` section as "s3.endpoint_url".
/// An empty name is the environment's choice. One that was chosen must exist, or it is an
/// `IoError`.
Settings read_aws_profile(const Settings& environment, std::string name);

/// The first that is not empty, if any.
std::string first_of(std::initializer_list<std::string> choices);

}  // namespace headrace::detail
