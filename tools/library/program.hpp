#pragma once

#include "compiler/driver/program_source.hpp"
#include "gcac/gcac.hpp"
#include "runtime/simulation/runnable.hpp"
#include "runtime/sweep/sweep_options.hpp"

namespace gcac::api {

struct Program::Impl {
  gcac::CompileOptions options;
  ProgramSource source;
  std::string pattern_file;  // That of `source.pattern`.
  ir::Unit unit;

  // The setup as the runtime takes it. Its arrays must outlive the start of the runs.
  run::SweepOptions options_for(const Setup& setup) const;
  run::Runnable runnable_for(run::SweepOptions& runs, const Context& context) const;

  // These refuse an unknown name in the library's words.
  FieldId field_named(const std::string& name) const;
  VariableId array_named(const std::string& name) const;
  std::vector<run::NamedFile> data_files(const Sources& data) const;
  void require_subject(const std::string& name) const;
  void require_parameter(const std::string& name) const;
};

}  // namespace gcac::api
