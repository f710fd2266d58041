#include "src/system/remote/aws_settings.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "src/base/core/fail.h"
#include "src/base/core/strings.h"

namespace headrace::detail {
namespace {

/// From `[ profile  "at work" ]`, `profile at work`.
std::string section_title(std::string_view line) {
  std::string title(without_spaces(line.substr(1, line.find(']') - 1)));
  std::erase_if(title, [](char unit) { return unit == '"' || unit == '\''; });
  const std::size_t gap = title.find_first_of(" \t");
  if (gap == std::string::npos) return title;
  return fmt::format("{} {}", title.substr(0, gap), without_spaces(title.substr(gap)));
}

/// A comment after a value has a blank before it.
std::string_view without_comment(std::string_view value) {
  for (const std::string_view mark : {" #", " ;", "\t#", "\t;"}) {
    value = value.substr(0, value.find(mark));
  }
  return value;
}

std::string aws_file_path(const Settings& environment, const char* variable, const char* name) {
  std::string path = first_of({environment[variable], std::string("~/.aws/") + name});
  if (path.starts_with("~/")) path.replace(0, 1, environment["HOME"]);
  return path;
}

std::map<std::string, Settings> read_aws_file(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return read_aws_sections(text.str());
}

}  // namespace

std::string Settings::operator[](std::string_view name) const {
  const auto found = values_.find(name);
  return found != values_.end() ? found->second : "";
}

void Settings::set(const std::string& name, std::string_view value) {
  value = without_spaces(value);
  if (!value.empty()) values_[name] = value;
}

void Settings::add(const Settings& other) {
  for (const auto& [name, value] : other.values_) values_[name] = value;
}

Settings read_environment() {
  Settings environment;
  for (const char* name :
       {"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_PROFILE",
        "AWS_DEFAULT_PROFILE", "AWS_REGION", "AWS_DEFAULT_REGION", "AWS_ENDPOINT_URL",
        "AWS_ENDPOINT_URL_S3", "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_CA_BUNDLE",
        "SSL_CERT_FILE", "HOME"}) {
    const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
    if (value != nullptr) environment.set(name, value);
  }
  return environment;
}

std::map<std::string, Settings> read_aws_sections(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::map<std::string, Settings> sections;
  Settings* section = nullptr;
  // The latest setting without a value. Those that are indented further belong to it.
  std::string parent;
  std::size_t parent_indent = 0;
  while (!text.empty()) {
    const std::string_view whole = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(whole.size() + 1, text.size()));
    const std::string_view line = without_spaces(whole);
    if (line.starts_with('#') || line.starts_with(';')) continue;
    if (line.starts_with('[')) {
      section = &sections[section_title(line)];
      parent.clear();
      continue;
    }
    const std::size_t equals = line.find_first_of("=:");
    if (section == nullptr || equals == std::string_view::npos) continue;
    const std::string name = lower_case(without_spaces(line.substr(0, equals)));
    std::string_view value = line.substr(equals + 1);
    if (name != "credential_process") value = without_comment(value);
    const std::size_t indent = whole.find_first_not_of(" \t");
    if (!parent.empty() && indent > parent_indent) {
      if (parent == "s3") section->set("s3." + name, value);
      continue;
    }
    section->set(name, value);
    parent = without_spaces(value).empty() ? name : "";
    parent_indent = indent;
  }
  return sections;
}

Settings read_aws_profile(const Settings& environment, std::string name) {
  name =
      first_of({name, environment["AWS_PROFILE"], environment["AWS_DEFAULT_PROFILE"], "default"});
  const std::string config_path = aws_file_path(environment, "AWS_CONFIG_FILE", "config");
  const std::string keys_path =
      aws_file_path(environment, "AWS_SHARED_CREDENTIALS_FILE", "credentials");
  auto config = read_aws_file(config_path);
  auto keys = read_aws_file(keys_path);
  if (name != "default" && !config.contains("profile " + name) && !keys.contains(name)) {
    fail<IoError>("there is no AWS profile '{}' in {} or {}", name, config_path, keys_path);
  }
  Settings profile = name == "default" ? config["default"] : Settings();
  profile.add(config["profile " + name]);
  profile.add(keys[name]);
  profile.set("s3.endpoint_url", config["services " + profile["services"]]["s3.endpoint_url"]);
  return profile;
}

std::string first_of(std::initializer_list<std::string> choices) {
  const auto* found = std::ranges::find_if_not(choices, &std::string::empty);
  return found != choices.end() ? *found : "";
}

}  // namespace headrace::detail
