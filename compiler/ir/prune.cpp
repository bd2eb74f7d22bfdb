#include "compiler/ir/prune.hpp"

#include <map>
#include <utility>

namespace gcac::ir {

std::vector<bool> needed_for(const Program& program, const Code& code,
                             const std::function<bool(Value)>& is_root) {
  std::vector<Value> around(code.size()), open, waiting;
  std::map<Value, std::vector<Value>> parts;  // Of a region: its Else, its End and its Exits.
  std::map<VariableId, std::vector<Value>> sets;
  for (Value at{0}; at.index < code.size(); ++at.index) {
    const Op op = code[at].op;
    if (!open.empty()) around[at.index] = open.back();
    if (op == Op::Else || op == Op::End) parts[open.back()].push_back(at);
    if (op == Op::Exit) {
      auto left = open.rbegin();
      while (code[*left].op == Op::If) ++left;
      parts[*left].push_back(at);
    }
    if (op == Op::End) open.pop_back();
    if (opens_region(op)) open.push_back(at);
    if (op == Op::Set && program[code[at].variable()].kind == Variable::Kind::Local)
      sets[code[at].variable()].push_back(at);
    if (is_root(at)) waiting.push_back(at);
  }
  std::vector<bool> needed(code.size());
  const auto need = [&](const std::vector<Value>& more) {
    waiting.insert(waiting.end(), more.begin(), more.end());
  };
  while (!waiting.empty()) {
    const Value at = waiting.back();
    waiting.pop_back();
    if (!at || needed[at.index]) continue;
    needed[at.index] = true;
    waiting.push_back(around[at.index]);
    need(code[at].operands);
    if (const auto own = parts.find(at); own != parts.end()) need(own->second);
    if (code[at].op == Op::Get) need(std::exchange(sets[code[at].variable()], {}));
  }
  return needed;
}

}  // namespace gcac::ir
