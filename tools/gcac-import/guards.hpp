#pragma once

#include <clang/AST/Decl.h>

#include <map>
#include <set>
#include <string>

namespace gcac {

// Text to insert, by its offset in the file that Clang read. The last comes first.
using Insertions = std::map<std::size_t, std::string, std::greater<>>;

// Puts library.inc's `compared` and `gathered` around the parts of functions that compilers get wrong.
class Guards {
 public:
  explicit Guards(Insertions& insertions) : insertions_(insertions) {}

  void add(const clang::FunctionDecl& function);

 private:
  void visit(const clang::Stmt* statement);
  void wrap(const clang::Expr& operand, const std::string& guard);

  Insertions& insertions_;
  const clang::ASTContext* context_ = nullptr;
  std::set<const clang::Stmt*> loop_tests_;
  std::set<const clang::Decl*> counters_;
  std::set<std::tuple<std::size_t, std::size_t, std::string>> wrapped_;  // Clang shows some text twice.
};

}  // namespace gcac
