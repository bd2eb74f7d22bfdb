// Fuses the outermost loops of a rule. What lies between two of them moves before the first or after the
// last.

#include <algorithm>
#include <map>

#include "compiler/passes/loops.hpp"
#include "compiler/passes/simplifier.hpp"

namespace gcac::passes {
namespace {

// What a fused loop carries must stay in registers.
constexpr std::size_t most_carried = 64;

template <class T>
bool meet(const std::set<T>& a, const std::set<T>& b) {
  return std::ranges::any_of(a, [&](const T& one) { return b.contains(one); });
}

// One instruction, or a whole region.
struct Statement {
  std::int32_t begin = 0, end = 0;
  Value loop, guard;  // If it is a loop with constant ends and no exit, alone or under an If.
  std::set<Value> uses;
  std::set<VariableId> read, written;
  std::set<VariableId> scattered;  // Read or written elsewhere than at the counter, once in each trip.
  std::set<FieldId> loaded;
  bool writes_cells = false, has_inner_loop = false;
};

class Fuser {
 public:
  Fuser(const Context& context, const Body& body)
      : context_(context),
        body_(body),
        ends_(region_ends(body.code)),
        out_(context, body.grid),
        moved_(body.code.size()) {
    for (std::int32_t at = 0; at < body.code.size(); at = waiting_.back().end)
      waiting_.push_back(statement_at(at));
  }

  Body run() {
    for (std::size_t next = 0; next < waiting_.size();) {
      if (waiting_[next].loop)
        next = fuse_from(next);
      else
        copy(waiting_[next].begin, waiting_[next].end), ++next;
    }
    std::vector<Value> results = body_.code.results;
    for (Value& result : results) result = moved_[result.index];
    return out_.finish(results);
  }

 private:
  Statement statement_at(std::int32_t at) const {
    Statement statement = {at, std::max(at, ends_[at]) + 1};
    Value loop{at};
    if (body_[loop].op == Op::If && ends_[at + 1] + 1 == ends_[at] && ends_[at + 1] > 0) {
      statement.guard = body_[loop].operands[0];
      ++loop.index;
    }
    const auto is_constant = [&](Value value) { return body_[value].op == Op::Constant; };
    if (body_[loop].op == Op::Loop && std::ranges::all_of(body_[loop].operands, is_constant))
      statement.loop = loop;
    for (int depth = 0; at < statement.end; ++at) {
      const Instruction& instruction = body_.code.instructions[at];
      const Op op = instruction.op;
      if (at > loop.index) depth += (op == Op::If || op == Op::Loop) - (op == Op::End);
      statement.uses.insert(instruction.operands.begin(), instruction.operands.end());
      statement.writes_cells |= is_write(op);
      statement.has_inner_loop |= op == Op::Loop && at > loop.index;
      if (op == Op::Exit || op == Op::Call || is_write(op)) statement.loop = {};
      if (op == Op::Load) statement.loaded.insert(instruction.field());
      if ((op != Op::Get && op != Op::Set) ||
          context_.program[instruction.variable()].kind != Variable::Kind::Local)
        continue;
      (op == Op::Get ? statement.read : statement.written).insert(instruction.variable());
      if (instruction.operands[0] != loop || (op == Op::Set && depth > 0))
        statement.scattered.insert(instruction.variable());
    }
    return statement;
  }

  static void absorb(Statement& all, const Statement& one) {
    all.read.insert(one.read.begin(), one.read.end());
    all.written.insert(one.written.begin(), one.written.end());
    all.scattered.insert(one.scattered.begin(), one.scattered.end());
    all.loaded.insert(one.loaded.begin(), one.loaded.end());
  }

  static bool conflict(const Statement& a, const Statement& b) {
    return meet(a.written, b.read) || meet(a.written, b.written) || meet(a.read, b.written);
  }

  bool can_join(const Statement& fused, const Statement& one) const {
    if (!one.loop || meet(one.written, fused.read) || meet(one.written, fused.written) ||
        fused.written.size() + one.written.size() > most_carried)
      return false;
    for (int end = 0; end < 2; ++end)
      if (body_[body_[one.loop].operands[end]].immediate != body_[body_[fused.loop].operands[end]].immediate)
        return false;
    bool consumes = false;
    for (const VariableId array : one.read) {
      if (!fused.written.contains(array)) continue;
      if (fused.scattered.contains(array) || one.scattered.contains(array)) return false;
      consumes = true;
    }
    if (one.guard == fused.guard) return consumes || meet(one.loaded, fused.loaded);
    // Unless the loop sets an array or may be endless, its guard only saves work.
    return consumes && !fused.guard && !one.has_inner_loop &&
           std::ranges::all_of(one.written,
                               [&](VariableId id) { return context_.program[id].shape.empty(); });
  }

  // Writes the loop at `first` with all that can join it. Returns where to go on.
  std::size_t fuse_from(std::size_t first) {
    Statement fused = waiting_[first], delayed;
    std::vector<Statement> members = {fused}, before, after;
    std::set<Value> late;
    std::size_t last = first, ready = 0, held = 0;
    for (std::size_t next = first + 1; next < waiting_.size() && !waiting_[next].writes_cells; ++next) {
      const Statement& one = waiting_[next];
      const bool must_wait = meet(one.uses, late) || conflict(delayed, one);
      if (!must_wait && can_join(fused, one)) {
        absorb(fused, one);
        members.push_back(one);
        std::tie(last, ready, held) = std::tuple(next, before.size(), after.size());
      } else if (must_wait || conflict(fused, one)) {
        absorb(delayed, one);
        late.insert({one.begin});
        after.push_back(one);
      } else {
        before.push_back(one);
      }
    }
    for (std::size_t n = 0; n < ready; ++n) copy(before[n].begin, before[n].end);
    write_loop(members);
    std::ranges::copy_n(after.begin(), std::ptrdiff_t(held),
                        waiting_.begin() + std::ptrdiff_t(last + 1 - held));
    return last + 1 - held;
  }

  void write_loop(const std::vector<Statement>& members) {
    const Statement& leader = members[0];
    copy(leader.begin, leader.loop.index + 1);
    std::map<VariableId, Value> latest;  // At the counter.
    for (const Statement& member : members) {
      moved_[member.loop.index] = moved_[leader.loop.index];
      for (Value at{member.loop.index + 1}; at.index < ends_[member.loop.index]; ++at.index) {
        const Instruction& instruction = body_[at];
        const VariableId id = instruction.variable();
        if (instruction.op == Op::Get && latest.contains(id) && instruction.operands[0] == member.loop) {
          moved_[at.index] = latest[id];
          continue;
        }
        copy(at.index, at.index + 1);
        if (instruction.op == Op::Set && !member.scattered.contains(id))
          latest[id] = moved_[instruction.operands[1].index];
      }
    }
    copy(ends_[leader.loop.index], leader.end);
  }

  void copy(std::int32_t begin, std::int32_t end) {
    for (std::int32_t at = begin; at < end; ++at) {
      Instruction instruction = body_.code.instructions[at];
      for (Value& operand : instruction.operands) operand = moved_[operand.index];
      out_.set_line(instruction.line);
      moved_[at] = out_.add(std::move(instruction));
    }
  }

  const Context& context_;
  const Body& body_;
  std::vector<std::int32_t> ends_;
  std::vector<Statement> waiting_;
  Simplifier out_;
  std::vector<Value> moved_;
};

}  // namespace

Body fuse_loops(const Context& context, const Body& body) {
  const Body fused = Fuser(context, body).run();
  std::set<VariableId> read;
  for (const Instruction& get : fused.code.instructions)
    if (get.op == Op::Get) read.insert(get.variable());
  return rewrite(context, fused, [&](Simplifier& out, Instruction instruction) {
    return instruction.op == Op::Set && !read.contains(instruction.variable())
               ? Value()
               : out.add(std::move(instruction));
  });
}

}  // namespace gcac::passes
