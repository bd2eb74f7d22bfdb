// gcac-import HEADER NAMESPACE: reads a C++ header for gcac's `import`. It is a program of its own because
// loading Clang would slow every start of gcac.
//
// It prints a record on each line, with tabs between the parts:
//   file      PATH                              a file of the user's that was read
//   error     FILE OFFSET LINE MESSAGE          FILE counts the `file` records from 0
//   function  NAME QUALIFIED RESULT ARGUMENT... each type is the rule language's, a colon, and C++'s
//   unusable  NAME REASON
//   source                                      the rest is the header, made to compile alone on every target

#include <clang/AST/DeclCXX.h>
#include <clang/AST/DeclFriend.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/DiagnosticLex.h>
#include <clang/Frontend/ASTUnit.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/Utils.h>
#include <clang/Tooling/Tooling.h>

#include <filesystem>
#include <map>

#include "runtime/support/embedded.hpp"
#include "tools/gcac-import/guards.hpp"

namespace gcac {

std::span<const EmbeddedFile> import_library_files();

namespace {

namespace tooling = clang::tooling;
using llvm::dyn_cast;
using llvm::isa;

const std::string own_folder = "/gcac-import/";
const std::vector<std::string> standard_headers = {"cmath",  "cstdint",  "cstddef",  "cstdlib",
                                                   "math.h", "stdint.h", "stddef.h", "algorithm",
                                                   "bit",    "stdlib.h"};

std::string library_file(std::string_view name) {
  for (const EmbeddedFile& file : import_library_files())
    if (file.path.ends_with(name)) return std::string(file.text);
  return "";
}

// Writes the records about files and mistakes. The header itself is file 0.
class Findings : public clang::DiagnosticConsumer {
 public:
  explicit Findings(const std::string& header) { number_of(header); }

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level, const clang::Diagnostic& diagnostic) override {
    if (level < clang::DiagnosticsEngine::Error) return;
    llvm::SmallString<200> message;
    diagnostic.FormatDiagnostic(message);
    if (diagnostic.getID() == clang::diag::err_pp_file_not_found)
      message +=
          "; a header may include files beside it, and <cmath>, <cstdint>, <cstddef>, <cstdlib>, <algorithm> "
          "and <bit>";
    add(diagnostic.hasSourceManager() ? &diagnostic.getSourceManager() : nullptr, diagnostic.getLocation(),
        message.str().str());
  }

  void add(const clang::SourceManager* sources, clang::SourceLocation location, std::string message) {
    std::ranges::replace_if(
        message, [](char letter) { return letter == '\n' || letter == '\t'; }, ' ');
    std::string place = "0\t0\t1";
    if (sources && is_users(*sources, location)) {
      location = sources->getFileLoc(location);
      place = std::to_string(number_of(sources->getFilename(location).str())) + '\t' +
              std::to_string(sources->getFileOffset(location)) + '\t' +
              std::to_string(sources->getSpellingLineNumber(location));
    }
    llvm::outs() << "error\t" << place << '\t' << message << '\n';
    failed_ = true;
  }

  static bool is_users(const clang::SourceManager& sources, clang::SourceLocation location) {
    if (location.isInvalid()) return false;
    const llvm::StringRef file = sources.getFilename(sources.getFileLoc(location));
    return !file.empty() && !std::string_view(file).starts_with(own_folder);
  }

  std::size_t number_of(const std::string& path) {
    const auto [entry, is_new] =
        files_.try_emplace(std::filesystem::path(path).lexically_normal(), files_.size());
    if (is_new) llvm::outs() << "file\t" << entry->first << '\n';
    return entry->second;
  }

  bool failed() const { return failed_; }

 private:
  std::map<std::string, std::size_t> files_;
  bool failed_ = false;
};

// Calls `visit` for every declaration that was written, at any depth.
void walk(const clang::Decl* declaration, const std::function<void(const clang::Decl&)>& visit) {
  if (!declaration || declaration->isImplicit()) return;
  if (const auto* generic = dyn_cast<clang::TemplateDecl>(declaration))
    return walk(generic->getTemplatedDecl(), visit);
  if (const auto* companion = dyn_cast<clang::FriendDecl>(declaration))
    return walk(companion->getFriendDecl(), visit);
  visit(*declaration);
  if (const auto* context = dyn_cast<clang::DeclContext>(declaration))
    for (const clang::Decl* inner : context->decls()) walk(inner, visit);
}

void walk(clang::ASTUnit& unit, const std::function<void(const clang::Decl&)>& visit) {
  for (const clang::Decl* declaration : unit.getASTContext().getTranslationUnitDecl()->decls())
    walk(declaration, visit);
}

// Refuses what is not pure, or cannot be linked into a kernel.
class PurityCheck {
 public:
  PurityCheck(clang::ASTUnit& unit, Findings& findings) : unit_(unit), findings_(findings) {}

  void operator()(const clang::Decl& declaration) {
    if (const auto* function = dyn_cast<clang::FunctionDecl>(&declaration);
        function && function->doesThisDeclarationHaveABody())
      check(function->getBody());
    const auto* variable = dyn_cast<clang::VarDecl>(&declaration);
    if (!variable || !variable->hasGlobalStorage() || variable->isTemplated()) return;
    const std::string name = "'" + variable->getNameAsString() + "'";
    if (!variable->getType().isConstant(unit_.getASTContext()))
      refuse(variable->getLocation(),
             name + " could change between calls, but imported functions must be pure; make it const");
    else if (!variable->getDefinition() || !variable->getDefinition()->hasConstantInitialization())
      refuse(variable->getLocation(),
             name + " needs a value that is known at compile time; write it out, or make it a function");
    else if (variable->isStaticDataMember() && !variable->getType()->isScalarType())
      refuse(variable->getLocation(),
             name + " is a static member, which a GPU cannot reach; move it out of its class");
  }

 private:
  void refuse(clang::SourceLocation location, const std::string& message) {
    findings_.add(&unit_.getSourceManager(), location, message);
  }

  void check(const clang::Stmt* statement) {
    if (!statement) return;
    if (isa<clang::CXXNewExpr, clang::CXXDeleteExpr, clang::AsmStmt>(statement))
      refuse(statement->getBeginLoc(), "an imported function cannot use new, delete or asm");
    const auto* call = dyn_cast<clang::CallExpr>(statement);
    if (const clang::FunctionDecl* callee = call ? call->getDirectCallee() : nullptr;
        callee && !callee->isDefined() && !callee->isDefaulted() &&
        !callee->getTemplateInstantiationPattern())
      refuse(call->getBeginLoc(),
             "'" + callee->getNameAsString() + "' has no body here; define it in the header");
    for (const clang::Stmt* child : statement->children()) check(child);
  }

  clang::ASTUnit& unit_;
  Findings& findings_;
};

// Empty for a type that a rule does not have. An unsigned 64-bit integer travels as an `int` of the same
// bits.
std::string type_record(const clang::ASTContext& context, clang::QualType type) {
  if (type->isLValueReferenceType() && type->getPointeeType().isConstQualified())
    type = type->getPointeeType();
  type = type.getCanonicalType().getUnqualifiedType();
  if (type->isBooleanType()) return "bool:bool";
  if (type == context.FloatTy) return "f32:float";
  if (type == context.DoubleTy) return "f64:double";
  if (!type->isBuiltinType() || !type->isIntegerType() || context.getIntWidth(type) > 64) return "";
  const unsigned width = context.getIntWidth(type);
  return (type->isUnsignedIntegerType() && width < 64 ? "u" : "i") + std::to_string(width) + ':' +
         type.getAsString(context.getPrintingPolicy());
}

std::string qualified_name(const clang::FunctionDecl& function) {
  std::string name = function.getNameAsString();
  for (const clang::DeclContext* context = function.getDeclContext(); context; context = context->getParent())
    if (const auto* space = dyn_cast<clang::NamespaceDecl>(context); space && !space->isAnonymousNamespace())
      name = space->getNameAsString() + "::" + name;
  return name;
}

void list_function(const clang::FunctionDecl& function) {
  const auto unusable = [&](const std::string& reason) {
    llvm::outs() << "unusable\t" << function.getName() << '\t' << reason << '\n';
  };
  if (function.isTemplated() || function.isFunctionTemplateSpecialization())
    return unusable("it is a template; add a plain function that calls it");
  if (!function.hasBody() || function.isConsteval() || function.isVariadic())
    return unusable("it has no plain body in the header");

  std::vector<clang::QualType> types = {function.getReturnType()};
  for (const clang::ParmVarDecl* parameter : function.parameters()) types.push_back(parameter->getType());
  std::string record = "function\t" + function.getNameAsString() + '\t' + qualified_name(function);
  for (std::size_t count = 0; count < types.size(); ++count) {
    const std::string type = type_record(function.getASTContext(), types[count]);
    if (type.empty())
      return unusable("'" + types[count].getAsString() + "' is not a bool, an integer, a float or a double");
    record += '\t' + type;
    // Default arguments make it an overload for each number of arguments.
    if (count >= function.getMostRecentDecl()->getMinRequiredArguments()) llvm::outs() << record << '\n';
  }
}

class Expansion : public clang::PreprocessorFrontendAction {
 public:
  explicit Expansion(std::string& text) : text_(text) {}

  void ExecuteAction() override {
    clang::PreprocessorOutputOptions options;
    options.ShowCPP = true;
    options.ShowLineMarkers = false;
    llvm::raw_string_ostream stream(text_);
    clang::DoPrintPreprocessedInput(getCompilerInstance().getPreprocessor(), &stream, options);
  }

 private:
  std::string& text_;
};

class Import {
 public:
  Import(const std::filesystem::path& header, std::string space)
      : findings_(header),
        opening_("namespace gcac_imports::" + std::move(space) + " {\n"),
        inclusion_(library_file("macros.inc") + "#include \"" + header.filename().string() + "\"\n") {
    options_.insert(options_.end(), {"-iquote", header.parent_path(), "-isystem", own_folder + "include"});
    for (const std::string& name : standard_headers)
      virtual_files_.emplace_back(own_folder + "include/" + name, "");
  }

  void run() {
    const std::unique_ptr<clang::ASTUnit> original = parse(inclusion_);
    if (findings_.failed()) return;
    describe(*original);
    if (findings_.failed()) return;

    // Macros may hide where declarations begin, so they are marked for the GPU after expansion.
    std::string expanded;
    tooling::runToolOnCodeWithArgs(std::make_unique<Expansion>(expanded), inclusion_, options_, main_file_,
                                   "gcac-import", std::make_shared<clang::PCHContainerOperations>(),
                                   virtual_files_);
    const std::unique_ptr<clang::ASTUnit> alone = parse(expanded);
    if (findings_.failed()) return;
    llvm::outs() << "source\n#ifndef GCAC_DEVICE\n"
                 << library_ << "#endif\n\n"
                 << marked_for_device(*alone, expanded);
  }

 private:
  std::string wrapped(const std::string& body) const { return opening_ + body + "}\n"; }

  std::unique_ptr<clang::ASTUnit> parse(const std::string& body) {
    std::unique_ptr<clang::ASTUnit> unit = tooling::buildASTFromCodeWithArgs(
        library_ + wrapped(body), options_, main_file_, "gcac-import",
        std::make_shared<clang::PCHContainerOperations>(), tooling::getClangStripDependencyFileAdjuster(),
        virtual_files_, &findings_);
    if (!unit && !findings_.failed()) findings_.add(nullptr, {}, "Clang could not read this header");
    return unit;
  }

  void describe(clang::ASTUnit& unit) {
    const clang::SourceManager& sources = unit.getSourceManager();
    for (unsigned n = 0; n < sources.local_sloc_entry_size(); ++n) {
      const clang::SrcMgr::SLocEntry& entry = sources.getLocalSLocEntry(n);
      if (!entry.isFile() || !entry.getFile().getContentCache().OrigEntry) continue;
      if (!std::string_view(entry.getFile().getName()).starts_with(own_folder))
        findings_.number_of(entry.getFile().getName().str());
    }
    walk(unit, [&](const clang::Decl& declaration) {
      if (!Findings::is_users(sources, declaration.getLocation())) return;
      PurityCheck(unit, findings_)(declaration);
      const auto* function = dyn_cast<clang::FunctionDecl>(&declaration);
      if (function && function->isFirstDecl() && function->getIdentifier() && !function->isCXXClassMember() &&
          !function->getFriendObjectKind())
        list_function(*function);
    });
  }

  // CUDA reads a scalar constant by value, so only tables need a mark.
  std::string marked_for_device(clang::ASTUnit& unit, const std::string& body) const {
    Insertions marks;
    Guards guards(marks);
    walk(unit, [&](const clang::Decl& declaration) {
      const auto* function = dyn_cast<clang::FunctionDecl>(&declaration);
      const auto* variable = dyn_cast<clang::VarDecl>(&declaration);
      const bool is_table = variable && variable->isFileVarDecl() && !variable->isStaticDataMember() &&
                            !variable->getType()->isScalarType() && !variable->getType()->isDependentType();
      if (!is_table && (!function || function->isDefaulted())) return;
      const clang::SourceLocation start = llvm::cast<clang::DeclaratorDecl>(declaration).getInnerLocStart();
      const std::size_t offset =
          unit.getSourceManager().getFileOffset(unit.getSourceManager().getFileLoc(start));
      if (offset < library_.size()) return;
      marks[offset] = function && function->isConstexpr() ? "GCAC_ANYWHERE " : "GCAC_DEVICE ";
      if (function) guards.add(*function);
    });
    std::string text = wrapped(body);
    for (const auto& [offset, mark] : marks) text.insert(offset - library_.size(), mark);
    return text;
  }

  Findings findings_;
  std::string opening_;
  std::string inclusion_;
  std::string library_ = library_file("library.inc");
  std::string main_file_ = own_folder + "main.cpp";
  std::vector<std::string> options_ = {"-std=c++20",      "-nostdinc",        "-fno-exceptions",
                                       "-fno-rtti",       "-ferror-limit=20", "-fno-caret-diagnostics",
                                       "-Wno-everything", "-Werror=vla",      "-Werror=return-type"};
  tooling::FileContentMappings virtual_files_;
};

}  // namespace
}  // namespace gcac

int main(int count, char** arguments) {
  if (count != 3) {
    llvm::errs() << "usage: gcac-import HEADER NAMESPACE\ngcac runs this program for an `import`.\n";
    return 2;
  }
  gcac::Import(std::filesystem::absolute(arguments[1]), arguments[2]).run();
}
