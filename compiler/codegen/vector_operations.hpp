#pragma once

// The text of each operation on a CPU's vectors. Writing it notes what the code around it must provide.

#include "compiler/codegen/kernels.hpp"
#include "compiler/codegen/packs.hpp"
#include "compiler/codegen/shared_draws.hpp"
#include "compiler/codegen/windows.hpp"

namespace gcac::codegen {

class VectorOperations : protected Packs {
 protected:
  // With `claims`, link writes only claim their cells.
  VectorOperations(Output& output, KernelSignature& signature, const passes::Body& body, bool claims);

  // The names of vectors that hold these.
  std::string integers(const passes::Range& range);
  std::string lanes_for(Value value);

  // A Bool that is not a Mask is 0 or 1.
  std::string as(const std::string& to, Value value, int copy) override;
  std::string table_name(VariableId id) const;
  static std::string x_of(int copy);

  // Of the integers that fit an i32.
  std::string narrow_ = "i32";

  // What the text so far needs.
  int lane_bytes_ = 1;
  passes::Range held_ = {0, 0};  // By the narrow integers.
  std::set<std::string> types_;
  std::set<VariableId> tables_;
  std::set<Value> loads_from_many_rows_;
  std::map<std::string, std::string> rows_;  // Their names, by their texts.
  passes::Range reach_ = {0, 0};             // Along x, of the links at constant offsets.
  bool needs_packets_ = false, uses_shared_draws_ = false;
  SharedDraws draws_;
  Windows windows_;

 private:
  std::vector<Value> inputs_of(Value value) const override;
  std::string type(Value value) override;
  std::string type(VariableId id) override;
  std::string mask_type() const override { return "Mask"; }
  std::string arm(Value select, int operand, int copy) override;
  std::string has_trip(Value loop, const std::string& trip, int copy) override;
  std::string live(int copy) override;
  std::string expression(Value value, int copy) override;
  void write_effect(Writer& out, Value effect) override;
  bool pairs_up() const override { return copies_ == 2; }

  std::string vector(const std::string& type);
  std::string lanes_for(Type type, const passes::Range& range);
  std::string result(Value value, const std::string& text);
  void find_halves();
  void find_modular();
  void find_narrow_masks();
  std::string halves(Value value, int copy);

  std::string in_lane(Value value, int copy);
  std::vector<std::string> operands_in_lane(Value value, int copy);
  std::string by_lanes(Value value, const std::string& text);
  std::string by_lanes(Value value, int copy);

  std::string grid_of(FieldId field);
  std::string row(FieldId field, std::int64_t dy, std::int64_t dz);
  std::string cells_of(FieldId field);
  std::string load(Value value, int copy);
  std::string get(Value value, int copy);
  std::string selection(Value value, int copy);
  std::string logic(Value value, int copy);
  std::string real(Value value, int copy);
  std::string integer(Value value, int copy);
  std::string draw(Value value, int copy);

  Output& output_;
  bool claims_;
  std::vector<bool> halves_;
  std::vector<bool> is_modular_;      // Computed modulo 2^32.
  std::vector<bool> is_narrow_mask_;  // Its lanes have 32 bits.
};

}  // namespace gcac::codegen
