#include "runtime/mpi/split_engine.hpp"

#include <algorithm>
#include <utility>

#include "runtime/mpi/slabs.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/serial.hpp"
#include "runtime/support/words.hpp"

namespace gcac::mpi {
namespace {

enum class Order : std::uint8_t { Start, Update, Fold, Read, ReadCopies, Write, Finish };

// Enough that passing a batch on costs nothing beside carrying it out.
constexpr int batch_orders = 1024;
constexpr std::size_t batch_bytes = 1 << 20;

// Tells what differs from the state that was last told, and makes that the same.
void put_changes(std::string& message, const Program& program, const State& state, State& told,
                 bool is_first) {
  put(message, state.seed, state.generation, state.ordinal, state.initialising);
  for (VariableId id{0}; id.index < std::ssize(program.variables); ++id.index) {
    if (!(is_first || program[id].may_change()) || state[id] == told[id]) continue;
    put(message, id.index);
    put(message, told[id] = state[id]);
  }
  put(message, VariableId().index);
  put(message, is_first);
  if (is_first) put(message, state.given, state.loaded);
}

void take_changes(Unpacker& reader, State& state) {
  for (std::int64_t* number : {&state.seed, &state.generation, &state.ordinal})
    *number = reader.take<std::int64_t>();
  state.initialising = reader.take<bool>();
  while (const VariableId id{reader.take<std::int32_t>()}) state[id] = reader.take<std::vector<Bits>>();
  if (!reader.take<bool>()) return;
  for (std::vector<bool>* flags : {&state.given, &state.loaded}) *flags = reader.take<std::vector<bool>>();
}

// Carries out orders on one process's slabs. The leader has one too.
class Member {
 public:
  Member(World& world, const Program& program, SlabEngineFactory make_engine)
      : world_(world), program_(program), make_engine_(std::move(make_engine)), slabs_(world, program) {
    state_.add_variables(program);
  }

  // On the leader, a read at the end of the batch fills `cells`. A fold or a tally's copies there are the
  // result.
  std::vector<Bits> obey(std::string batch, std::span<std::byte> cells = {}) {
    std::vector<Bits> result;
    for (Unpacker orders(std::move(batch)); !orders.empty();) {
      const auto order = orders.take<Order>();
      const auto target = orders.take<std::int32_t>();
      if (order <= Order::Fold) take_changes(orders, state_);
      switch (order) {
        case Order::Start: engine_ = make_engine_(state_, slabs_); break;
        case Order::Update: engine_->update({target}, state_); break;
        case Order::Fold: result = engine_->fold({target}, state_); break;
        case Order::Read: read({target}, orders, cells); break;
        case Order::ReadCopies:
          result = slabs_.gather(engine_->read_copies({target}, orders.take<std::int64_t>()));
          break;
        case Order::Write: write({target}, orders); break;
        case Order::Finish: finish(); break;
      }
    }
    return result;
  }

  EngineReport report() const {
    EngineReport own = engine_->report();
    own.device =
        formatted("{}, the first with {}", counted(world_.size(), "process", "processes"), own.device);
    own.buffer_bytes = std::int64_t(slabs_.bytes());
    return own;
  }

 private:
  void read(FieldId id, Unpacker& orders, std::span<std::byte> cells) {
    const Field& field = program_[id];
    const Grid& grid = program_[field.grid];
    const std::int64_t cell_bytes = field.cell_bytes(), first = orders.take<std::int64_t>();
    const Span wanted = {first, first + orders.take<std::int64_t>() / cell_bytes};
    const Coordinates extents = state_.extents(grid);
    const std::int64_t length = extents[grid.rank - 1],
                       across = extents[0] * extents[1] * extents[2] / length;
    // Even a process with none of the cells must launch what waits, as its neighbours need its halos.
    engine_->read(id, 0, {});
    for (int owner = 0; owner < world_.size(); ++owner) {
      const Span slab = Halos::slab(grid, length, owner, world_.size());
      for (const Span part : within({wanted}, {slab.first * across, slab.last * across})) {
        std::string bytes;
        if (owner == world_.rank()) {
          bytes.resize(part.length() * cell_bytes);
          engine_->read(id, part.first, std::as_writable_bytes(std::span(bytes)));
        }
        if (world_.leads()) {
          if (owner != 0) bytes = world_.receive(owner);
          std::ranges::copy(std::as_bytes(std::span(bytes)), &cells[(part.first - first) * cell_bytes]);
        } else if (owner == world_.rank()) {
          world_.send(0, std::move(bytes));
        }
      }
    }
  }

  // Every process sees all the cells, so that all change plans together if they break the guard.
  void write(FieldId field, Unpacker& orders) {
    const auto first = orders.take<std::int64_t>();
    const auto cells = orders.take<std::string>();
    engine_->write(field, first, std::as_bytes(std::span(cells)));
    slabs_.note_change(field);
  }

  void finish() {
    engine_->finish();
    world_.gather("");
  }

  World& world_;
  const Program& program_;
  SlabEngineFactory make_engine_;
  State state_;
  Slabs slabs_;
  std::unique_ptr<Engine> engine_;
};

class LeadingEngine final : public Engine {
 public:
  LeadingEngine(World& world, const Program& program, const SlabEngineFactory& make_engine,
                const State& state)
      : world_(world), program_(program), own_(world, program, make_engine) {
    told_.add_variables(program);
    add(Order::Start, 0, state);
    pass_on();
  }

  void update(RuleId rule, State& state) override {
    add(Order::Update, rule.index, state);
    if (++orders_ >= batch_orders || batch_.size() >= batch_bytes) pass_on();
  }

  Folded fold(RuleId rule, State& state) override {
    add(Order::Fold, rule.index, state);
    return pass_on();
  }

  void read(FieldId field, std::int64_t first, std::span<std::byte> cells) override {
    put(batch_, Order::Read, field.index, first, std::int64_t(cells.size()));
    pass_on(cells);
  }

  std::vector<Bits> read_copies(FieldId field, std::int64_t count) override {
    put(batch_, Order::ReadCopies, field.index, count);
    return pass_on();
  }

  void write(FieldId field, std::int64_t first, std::span<const std::byte> cells) override {
    put(batch_, Order::Write, field.index, first);
    put(batch_, std::string(reinterpret_cast<const char*>(cells.data()), cells.size()));
    if (batch_.size() >= batch_bytes) pass_on();
  }

  bool is_split() const override { return true; }

  void reconfigure(const State& /*state*/) override { ensure(false, "a split run keeps its parameters"); }

  void finish() override {
    put(batch_, Order::Finish, std::int32_t(0));
    pass_on();
  }

  EngineReport report() const override { return own_.report(); }

 private:
  void add(Order order, std::int32_t target, const State& state) {
    put(batch_, order, target);
    put_changes(batch_, program_, state, told_, order == Order::Start);
  }

  std::vector<Bits> pass_on(std::span<std::byte> cells = {}) {
    // After a failure the processes are out of step, so nothing more can be saved.
    if (failure_) std::rethrow_exception(failure_);
    orders_ = 0;
    try {
      return own_.obey(world_.broadcast(std::exchange(batch_, "")), cells);
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
  }

  World& world_;
  const Program& program_;
  Member own_;
  State told_;
  std::string batch_;
  int orders_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

std::unique_ptr<Engine> lead(World& world, const Program& program, const SlabEngineFactory& make_engine,
                             const State& state) {
  return std::make_unique<LeadingEngine>(world, program, make_engine, state);
}

void follow(World& world, const Program& program, const SlabEngineFactory& make_engine) {
  Member member(world, program, make_engine);
  while (true) member.obey(world.broadcast(""));
}

}  // namespace gcac::mpi
