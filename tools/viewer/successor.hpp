#pragma once

// The run that is to take another's place. It is planned between two steps, and built beside the old one,
// which goes on meanwhile and stays if anything fails.

#include "tools/library/simulation.hpp"

namespace gcac::viewer {

struct Successor {
  enum class Kind : std::uint8_t { Reset, Edit, Shipped };

  Kind kind = Kind::Reset;
  std::function<std::unique_ptr<api::Started>()> build;
};

// From generation 0, with the present parameters and then `changes`. `arrays` are inputs that no file has.
Successor reset_of(api::Started& old, const std::vector<run::Assignment>& changes,
                   const std::vector<run::NamedFile>& arrays, std::optional<std::int64_t> seed);

// The text is not trusted, and can open no file that the old program had not.
Successor edit_of(api::Started& old, std::string text, const api::Context& context);

// It takes those of the setup's parameters that it has.
Successor shipped_rule(const std::string& name, const CompileOptions& options, const run::Setup& setup,
                       const api::Context& context);

}  // namespace gcac::viewer
