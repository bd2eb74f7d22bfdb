#pragma once

// What follows from some of a program's values: through arithmetic, variables and branches, and into the
// rules that control code runs.

#include <functional>
#include <map>
#include <vector>

#include "compiler/ir/unit.hpp"

namespace gcac::ir {

class Influence {
 public:
  using Sources = std::function<bool(const Code&, const Instruction&)>;
  enum class Through : std::uint8_t {
    Variables,
    VariablesAndFields,
    ValuesOfFields,  // The same, but where a cell is read does not count.
  };

  Influence(const Unit& unit, Sources sources, Through through = Through::Variables);

  // Follows one run of control code. Returns whether that reached anything new.
  bool follow(const Code& code);

  // These are of code that was followed, or of its rules. An effect is reached if an operand is.
  bool reaches(const Code& code, Value value) const { return marks_.at(&code)[value.index].is_reached; }
  bool reaches(FieldId field) const { return fields_[field.index]; }
  // Whether it decides if the instruction is carried out.
  bool steers(const Code& code, Value value) const { return marks_.at(&code)[value.index].is_steered; }

 private:
  // Positions in all the control code, with each rule standing where it is run.
  struct Stretch {
    std::int64_t first = INT64_MAX, last = -1;
    bool holds(const Stretch& other) const { return first <= other.first && other.last <= last; }
  };
  struct Mark {
    bool is_reached = false, is_steered = false;
    // Of the start of a region:
    bool is_steering = false;
    Stretch region;
  };

  void survey(const Code& code, std::int64_t& position);
  // `steering` is the innermost region around the code whose course is influenced, if any.
  void walk(const Code& code, const Stretch* steering);
  bool carry_out(const Instruction& instruction, const Stretch* steering);
  void set(bool& flag, bool value);
  void reach(std::vector<bool>& flags, std::int32_t index);
  void note_write(FieldId field);

  const Unit& unit_;
  Sources sources_;
  Through through_;
  std::map<const Code*, std::vector<Mark>> marks_;
  std::vector<Stretch> lives_;  // By variable.
  std::vector<bool> variables_, fields_;
  std::vector<FieldId> written_;  // By the rule that is being followed, which itself sees the old values.
  std::int64_t changes_ = 0;
  bool is_in_rule_ = false;
};

}  // namespace gcac::ir
