#pragma once

// The copies of neighbouring rows from which a CPU's vectors make loads whose offsets change in a loop.

#include <map>
#include <string>
#include <tuple>

#include "compiler/codegen/kernel_signature.hpp"
#include "compiler/passes/divergence.hpp"

namespace gcac::codegen {

class Windows {
 public:
  // Widens the boxes of loads that should share a window, and erases the loads whose window would not fit.
  Windows(KernelSignature& signature, const passes::Body& body, std::map<Value, passes::NearLoad>& near);

  // A load of one place in the neighborhood reads the field itself.
  static bool needs_one(const passes::Box& box);
  // The name of the window that holds this box, from now on.
  std::string open(FieldId field, const passes::Box& box);
  bool empty() const { return windows_.empty(); }

  void declare(Writer& out) const;
  // To the pack at `x`.
  void move(Writer& out) const;

 private:
  struct Window {
    std::string name;
    FieldId field;
    passes::Box box;
  };

  // A loop's loads of the same rows share a window.
  using Key = std::tuple<FieldId, Bits, Bits, Bits, Bits, Bits, Bits>;
  static Key key_of(FieldId field, const passes::Box& box);

  void merge_many_loads(std::map<Value, passes::NearLoad>& near) const;
  void drop_large_windows(std::map<Value, passes::NearLoad>& near) const;

  KernelSignature& signature_;
  const passes::Body& body_;
  const Program& program_;
  std::map<Key, Window> windows_;
};

}  // namespace gcac::codegen
