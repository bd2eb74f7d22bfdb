#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "compiler/codegen/scalars.hpp"
#include "compiler/passes/simplifier.hpp"
#include "compiler/strategy/schedule.hpp"

namespace gcac::codegen {

// The arguments of the kernels for one rule or one chain. Asking for something adds it. In generated code
// `a` is the Arguments, and `u` one step's Uniforms, which the host computes so that no cell has to.
class KernelSignature final : public Inputs {
 public:
  KernelSignature(const ir::Unit& unit, const strategy::Schedule& schedule, Target target)
      : unit_(unit), schedule_(schedule), target_(target) {}

  const ir::Unit& unit() const override { return unit_; }
  const passes::Context& context() const override { return schedule_.context; }
  const strategy::Schedule& schedule() const { return schedule_; }
  Target target() const { return target_; }
  bool is_on_planes(FieldId field) const {
    return schedule_.storage[field.index].kind == Storage::Kind::Planes;
  }

  // A chain has host code for each of its rules. Uniforms go to the one that was named last.
  void use_rule(int rule);
  bool is_given(const passes::Body& body, Value value) const override;
  std::string given(const passes::Body& body, Value value) override;
  // Gives the value a uniform of its own, which nothing else will share.
  void given_apart(const passes::Body& body, Value value);
  // A uniform that the runtime fills in.
  std::string slot(std::string_view name);
  std::string default_of(FieldId field, std::int64_t element);
  // Has the host carry out the body's assignments to uniform fields.
  void assign_uniform_fields(const passes::Body& body);

  std::string grid(GridId grid) override { return member(Argument::Kind::Shape, grid.index); }
  std::string table(VariableId variable) override;
  std::string input(FieldId field) { return member(Argument::Kind::Input, field.index); }
  std::string output(FieldId field) { return member(Argument::Kind::Output, field.index); }
  std::string claims(FieldId field) { return member(Argument::Kind::Claims, field.index); }
  // Fields and grids are numbered within the kernel, so that one rule over two grids has one text.
  std::string field_name(FieldId field);
  std::string grid_type(GridId grid) const;
  // The last argument of read() and read_near(), with its comma, if the field has a fixed boundary.
  std::string outside(FieldId field, std::optional<std::int64_t> element,
                      const std::string& element_text = "");

  // From here on, nothing more may be asked for.
  const std::vector<Argument>& arguments() const { return arguments_; }
  int step_words() const;
  // How many steps' uniforms fit in a launch's own arguments.
  int steps_that_fit() const;
  // Writes the entry point, which runs `call`. With 0 steps, it takes them by pointer. A GPU kernel may
  // use as many registers as leave room for `least_blocks` on a multiprocessor, if that is given.
  Kernel kernel(Writer& code, const std::string& name, int steps, int threads, const std::string& call,
                int least_blocks = 0) const;
  std::vector<Code> host_code();
  // The namespace `name`, with the structs Uniforms and ArgumentsFor<steps> and then `code`.
  void write(Writer& out, const std::string& name, const Writer& code) const;

 private:
  struct Uniform {
    Value value;
    std::string type, name;
    bool is_apart = false;
  };
  struct Host {
    passes::Simplifier code;
    std::vector<Uniform> uniforms;
    std::vector<Instruction> stores;
  };

  std::string member(Argument::Kind kind, std::int32_t target);
  std::string new_name(const Argument& argument);
  std::string type_of(const Argument& argument) const;
  Value to_host(const passes::Body& body, Value value);
  std::string uniform(Value on_host);

  const ir::Unit& unit_;
  const strategy::Schedule& schedule_;
  Target target_;
  std::vector<Argument> arguments_;
  std::vector<std::string> argument_names_;
  std::map<FieldId, int> field_numbers_;
  int grid_count_ = 0;
  std::deque<Host> hosts_;
  std::size_t rule_ = 0;
  int uniform_count_ = 0;
};

}  // namespace gcac::codegen
