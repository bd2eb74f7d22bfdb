#include "tests/differ/shrink.hpp"

#include <algorithm>
#include <set>
#include <vector>

#include "compiler/sema/analyze.hpp"
#include "runtime/support/error.hpp"

namespace gcac::differential {
namespace {

struct Edit {
  std::size_t begin, end;
  std::string replacement;

  std::ptrdiff_t saving() const { return std::ptrdiff_t(end - begin) - std::ssize(replacement); }
};

void add_line_edits(const std::string& source, std::vector<Edit>& edits) {
  struct Block {
    std::size_t head, body;
    std::string first_branch;
  };
  std::vector<Block> open;
  for (std::size_t begin = 0, end = 0; (end = source.find('\n', begin) + 1) != 0; begin = end) {
    std::string_view line = std::string_view(source).substr(begin, end - begin - 1);
    line.remove_prefix(std::min(line.size(), line.find_first_not_of(' ')));
    if (line.ends_with(" do") || line.ends_with(" then") || line.ends_with(" of")) {
      open.push_back({begin, end});
    } else if (open.empty() || (line != "end" && line != "else")) {
      edits.push_back({begin, end, ""});
    } else if (Block& block = open.back(); line == "else") {
      block.first_branch = source.substr(block.body, begin - block.body);
      block.body = end;
    } else {
      for (const std::string& kept :
           {std::string(), block.first_branch, source.substr(block.body, begin - block.body)})
        edits.push_back({block.head, end, kept});
      open.pop_back();
    }
  }
}

void add_expression_edits(const std::string& source, std::vector<Edit>& edits) {
  struct Group {
    std::size_t begin;  // With the name of the function, if it is a call.
    std::vector<std::string> parts = {"1", "true"};
  };
  std::vector<Group> open;
  for (std::size_t at = 0; at < source.size(); ++at) {
    if (source[at] == '(')
      open.push_back({source.find_last_not_of("abcdefghijklmnopqrstuvwxyz_0123456789", at - 1) + 1});
    if (source[at] != ')' || open.empty()) continue;
    const Group group = std::move(open.back());
    open.pop_back();
    for (const std::string& part : group.parts) edits.push_back({group.begin, at + 1, part});
    if (!open.empty()) open.back().parts.push_back(source.substr(group.begin, at + 1 - group.begin));
  }
}

bool is_runnable(const std::string& source) {
  try {
    return sema::analyze({"shrunk.rule", source}).program.has_step;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

std::string shrink(std::string source, const std::function<bool(const std::string&)>& still_fails) {
  // Each try costs a compilation, so an edit that has lost the fault once is not tried again.
  std::set<std::pair<std::string, std::string>> lost;
  for (bool shrank = true; shrank;) {
    std::vector<Edit> edits;
    add_line_edits(source, edits);
    add_expression_edits(source, edits);
    std::ranges::stable_sort(edits, std::greater(), &Edit::saving);
    shrank = std::ranges::any_of(edits, [&](const Edit& edit) {
      const std::pair change(source.substr(edit.begin, edit.end - edit.begin), edit.replacement);
      const std::string smaller =
          std::string(source).replace(edit.begin, edit.end - edit.begin, edit.replacement);
      if (edit.saving() <= 0 || lost.contains(change) || !is_runnable(smaller)) return false;
      const bool fails = still_fails(smaller);
      if (fails)
        source = smaller;
      else
        lost.insert(change);
      return fails;
    });
  }
  return source;
}

}  // namespace gcac::differential
