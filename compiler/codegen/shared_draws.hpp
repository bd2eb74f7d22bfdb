#pragma once

// The draws that the cells of a packet make together, as runtime/prelude/cells.hpp describes them.

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "compiler/codegen/scalars.hpp"

namespace gcac::codegen {

class SharedDraws {
 public:
  explicit SharedDraws(const passes::Body& body);

  // For a GPU thread that takes a quad: its cells then draw their words together too.
  void share_words();
  bool empty() const { return streams_.empty(); }
  // The members of a rule's struct that tell the loops about them.
  void describe(Writer& out, Scalars& scalars) const;
  // Which of them a draw is, if it is shared.
  std::optional<int> number_of(Value draw) const;
  // Any draw of the body on a GPU, shared or not.
  std::string expression(Value draw, const std::vector<std::string>& operands) const;

 private:
  struct Stream {
    Value value;
    std::vector<Value> draws;
  };

  bool share(Value draw);
  std::string_view use_of(const Stream& stream) const;

  const passes::Body& body_;
  std::vector<Stream> streams_;
  std::set<Value> called_;  // Those that are neither shared nor inlined.
};

}  // namespace gcac::codegen
