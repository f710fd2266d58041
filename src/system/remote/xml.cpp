#include "src/system/remote/xml.h"

#include <algorithm>
#include <exception>
#include <memory>
#include <mutex>

#include <expat.h>

#include "src/system/files/shared_library.h"
#include "src/system/threads/fork_lock.h"

namespace headrace::detail {
namespace {

struct Expat {
  static const Expat& loaded() {
    const std::lock_guard lock(ForkLock<Expat>::mutex());
    static const Expat expat;
    return expat;
  }

  SharedLibrary library{{HEADRACE_EXPAT_SONAME, "reading XML", "libexpat1"}};

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define HEADRACE_SYMBOL(name) decltype(&::name) name = library.find<decltype(::name)>(#name)
  HEADRACE_SYMBOL(XML_Parse);
  HEADRACE_SYMBOL(XML_ParserCreate);
  HEADRACE_SYMBOL(XML_ParserFree);
  HEADRACE_SYMBOL(XML_SetCharacterDataHandler);
  HEADRACE_SYMBOL(XML_SetElementHandler);
  HEADRACE_SYMBOL(XML_SetUserData);
#undef HEADRACE_SYMBOL
};

struct XmlTree {
  /// Runs a step of the parser's, through which no exception may pass.
  template <typename Step>
  static void change(void* context, const Step& step) {
    auto& tree = *static_cast<XmlTree*>(context);
    if (tree.thrown || tree.open.size() > 17) return;
    try {
      step(tree.open);
    } catch (...) {
      tree.thrown = std::current_exception();
    }
  }

  static void start(void* tree, const char* name, const char** /*attributes*/) {
    change(tree, [&](auto& elements) { elements.push_back({name, {}, {}}); });
  }

  static void add_text(void* tree, const char* text, int size) {
    change(tree, [&](auto& elements) { elements.back().text.append(text, size); });
  }

  static void end(void* tree, const char* /*name*/) {
    change(tree, [](auto& elements) {
      XmlElement ended = std::move(elements.back());
      elements.pop_back();
      elements.back().children.push_back(std::move(ended));
    });
  }

  /// The document, and the elements that have not ended.
  std::vector<XmlElement> open = std::vector<XmlElement>(1);
  std::exception_ptr thrown;
};

}  // namespace

std::string XmlElement::operator[](std::string_view child) const {
  const auto found = std::ranges::find(children, child, &XmlElement::name);
  return found != children.end() ? found->text : "";
}

XmlElement read_xml(std::string_view text) {
  // A document type could declare entities that grow without bound.
  if (text.empty() || text.find("<!DOCTYPE") != std::string_view::npos) return {};
  const Expat& expat = Expat::loaded();
  const std::unique_ptr<XML_ParserStruct, decltype(expat.XML_ParserFree)> parser(
      expat.XML_ParserCreate("UTF-8"), expat.XML_ParserFree);
  if (!parser) throw std::bad_alloc();
  XmlTree tree;
  expat.XML_SetUserData(parser.get(), &tree);
  expat.XML_SetElementHandler(parser.get(), XmlTree::start, XmlTree::end);
  expat.XML_SetCharacterDataHandler(parser.get(), XmlTree::add_text);
  const XML_Status status =
      expat.XML_Parse(parser.get(), text.data(), static_cast<int>(text.size()), XML_TRUE);
  if (tree.thrown) std::rethrow_exception(tree.thrown);
  if (status != XML_STATUS_OK || tree.open.size() != 1) return {};
  return std::move(tree.open.front().children.front());
}

}  // namespace headrace::detail
