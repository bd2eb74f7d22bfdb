// `import "mine.rule";`

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "compiler/sema/lower.hpp"
#include "compiler/syntax/parse.hpp"
#include "runtime/support/embedded.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/lines.hpp"

namespace gcac {

std::span<const EmbeddedFile> library_rule_files();

namespace sema {
namespace {

namespace fs = std::filesystem;

class Importer {
 public:
  explicit Importer(Compilation& compilation) : compilation_(compilation), report_(compilation.report) {
    seen_.insert(real_path(report_.name_of(0)));
  }

  // A file that was taken before is skipped, so files may import each other.
  void expand(std::vector<Declaration> declarations, std::vector<Declaration>& into) {
    for (Declaration& declaration : declarations) {
      const syntax::Name& name = declaration.name();
      if (declaration.kind == Declaration::Kind::Import) require_allowed(name);
      if (declaration.kind != Declaration::Kind::Import || extension_of(name.text) != ".rule") {
        into.push_back(std::move(declaration));
        continue;
      }
      const bool is_shipped = name.text.starts_with(library_folder);
      const std::string path = is_shipped ? name.text : beside_its_file(report_, name);
      if (seen_.insert(is_shipped ? path : real_path(path)).second)
        expand(parse(name, path, is_shipped ? shipped_text(name) : own_text(name, path)), into);
    }
  }

 private:
  static constexpr std::string_view library_folder = "gcac/";

  void require_allowed(const syntax::Name& name) const {
    const auto& allowed = compilation_.options.importable;
    if (!allowed) return;
    if (extension_of(name.text) != ".rule")
      report_.abort(Mistake::Import, name.span, name.text,
                    "text from a page cannot import C++; edit the file, and play it again");
    if (!name.text.starts_with(library_folder) &&
        std::ranges::count(*allowed, beside_its_file(report_, name)) == 0)
      report_.abort(Mistake::Import, name.span, name.text,
                    "text from a page can import only the library, and what the program began with");
  }

  std::string shipped_text(const syntax::Name& name) const {
    std::vector<std::string> known;
    for (const EmbeddedFile& file : library_rule_files()) {
      known.push_back(std::string(library_folder) + fs::path(file.path).filename().string());
      if (known.back() == name.text) return std::string(file.text);
    }
    report_.abort(Mistake::Import, name.span, name.text, "the library has only " + joined(known, " and "));
  }

  std::string own_text(const syntax::Name& name, const std::string& path) const {
    if (!is_readable_file(path)) {
      std::string why = formatted("there is no readable file {}", path);
      for (const EmbeddedFile& file : library_rule_files())
        if (fs::path(file.path).filename() == name.text)
          why += formatted("; the library's is \"{}{}\"", library_folder, name.text);
      report_.abort(Mistake::Import, name.span, name.text, why);
    }
    if (std::int64_t(fs::file_size(path)) > limits::source_bytes)
      report_.abort(Mistake::SizeLimit, name.span, "a file", limits::source_bytes, "bytes");
    return read_text(path, limits::source_bytes);
  }

  std::vector<Declaration> parse(const syntax::Name& name, const std::string& path, std::string text) {
    std::vector<std::string>& files = compilation_.program().imported_files;
    if (std::ssize(files) + 1 == most_source_files)
      report_.abort(Mistake::SizeLimit, name.span, "a program", most_source_files, "files");
    bytes_ += std::ssize(text);
    if (bytes_ > limits::source_bytes)
      report_.abort(Mistake::SizeLimit, name.span, "the imported files together", limits::source_bytes,
                    "bytes");
    files.push_back(path);
    syntax::File file = syntax::parse(report_, report_.add_file(path, std::move(text)));
    compilation_.imported_tokens += formatted("rules {}\n{}", file.tokens.size(), file.tokens);
    compilation_.unit.remarks.merge(file.remarks);
    return std::move(file.declarations);
  }

  Compilation& compilation_;
  diagnostics::Report& report_;
  std::set<std::string> seen_;
  std::int64_t bytes_ = 0;
};

}  // namespace

std::string beside_its_file(const diagnostics::Report& report, const syntax::Name& path) {
  return fs::path(report.name_of(file_of_line(path.span.line))).parent_path() / path.text;
}

syntax::File parse_with_imports(Compilation& compilation) {
  syntax::File file = syntax::parse(compilation.report);
  compilation.unit.remarks.merge(file.remarks);
  Importer(compilation).expand(std::exchange(file.declarations, {}), file.declarations);
  return file;
}

}  // namespace sema
}  // namespace gcac
