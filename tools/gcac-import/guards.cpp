#include "tools/gcac-import/guards.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclCXX.h>
#include <clang/AST/Expr.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>

namespace gcac {

using llvm::dyn_cast;

void Guards::add(const clang::FunctionDecl& function) {
  if (!function.doesThisDeclarationHaveABody() || function.isDefaulted()) return;
  context_ = &function.getASTContext();
  if (const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(&function))
    for (const clang::CXXCtorInitializer* member : constructor->inits())
      if (member->isWritten()) visit(member->getInit());
  visit(function.getBody());
}

// Loops are left as they are, so that compilers can still count their trips.
void Guards::visit(const clang::Stmt* statement) {
  if (statement == nullptr) return;
  if (const auto* loop = dyn_cast<clang::ForStmt>(statement)) {
    loop_tests_.insert(loop->getCond());
    if (const auto* start = llvm::dyn_cast_or_null<clang::DeclStmt>(loop->getInit()))
      counters_.insert(start->decl_begin(), start->decl_end());
  }
  if (const auto* test = dyn_cast<clang::BinaryOperator>(statement);
      test != nullptr && test->isRelationalOp() && !loop_tests_.contains(test)) {
    const clang::Expr& left = *test->getLHS();
    if (left.isTypeDependent() || left.getType()->isIntegerType()) wrap(left, "compared");
  }
  if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(statement)) {
    const clang::Expr& index = *element->getIdx();
    const auto* name = dyn_cast<clang::DeclRefExpr>(index.IgnoreParenImpCasts());
    const bool is_constant = !index.isValueDependent() && index.isIntegerConstantExpr(*context_);
    if (!is_constant && (name == nullptr || !counters_.contains(name->getDecl()))) wrap(index, "gathered");
  }
  for (const clang::Stmt* child : statement->children()) visit(child);
}

void Guards::wrap(const clang::Expr& operand, const std::string& guard) {
  const clang::SourceManager& sources = context_->getSourceManager();
  const clang::SourceLocation end =
      clang::Lexer::getLocForEndOfToken(operand.getEndLoc(), 0, sources, context_->getLangOpts());
  if (end.isInvalid() || !operand.getBeginLoc().isFileID()) return;
  const std::size_t first = sources.getFileOffset(operand.getBeginLoc()), last = sources.getFileOffset(end);
  if (!wrapped_.emplace(first, last, guard).second) return;
  insertions_[first] += " ::gcac_imports::" + guard + "((";
  insertions_[last].insert(0, "))");
}

}  // namespace gcac
