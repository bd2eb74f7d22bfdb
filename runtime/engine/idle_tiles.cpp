#include "runtime/engine/idle_tiles.hpp"

#include <cmath>

#include "runtime/support/numbers.hpp"

namespace gcac {
namespace {

// Kinds of launch. A rule that draws has other uniforms every time.
constexpr std::size_t most_keys = 16;

}  // namespace

// A look for changes makes the host wait for a GPU, and cuts a CPU's wavefront short, so it has to be rare.
// On a CPU every thread waits for each launch, and small ones, with no wavefronts, take thrice as long for a
// cell.
IdlePolicy IdlePolicy::of(const Device& device) {
  const bool is_gpu = device.target() == Target::Cuda;
  return {.least_work = is_gpu ? 4e8 : 1e6 * device.processors(),
          .launch_work = is_gpu ? 1e8 : 5e4 * device.processors(),
          .most_share = is_gpu ? 0.4 : 0.25,
          .least_margin = is_gpu ? 256 : 32,
          .shortest_rest = is_gpu ? 512 : 128,
          .longest_rest = 8192};
}

IdlePolicy IdlePolicy::never() { return {.least_work = HUGE_VAL}; }

void IdleTiles::forget() {
  seen_.clear();
  if (!std::exchange(is_watching_, false)) return;
  rest_ = next_rest_;
  next_rest_ = std::min(8 * next_rest_, policy_.longest_rest);
}

void IdleTiles::never_skip() {
  forget();
  policy_ = IdlePolicy::never();
}

bool IdleTiles::wants(const LocalPass& pass) {
  if (is_watching_ && (pass.domain != domain_ || known_.size() > most_keys)) forget();
  if (is_watching_) return true;
  if (pass.work < policy_.least_work) return false;
  if (rest_ > 0) {
    rest_ -= std::max<std::int64_t>(pass.reach, 1);
    return false;
  }
  if (!seen_.emplace(&pass.kernel, std::vector(pass.uniforms.begin(), pass.uniforms.end())).second)
    start(pass);
  else if (seen_.size() > most_keys)
    std::tie(rest_, seen_) = std::pair(policy_.longest_rest, std::set<Key>());
  return is_watching_;
}

void IdleTiles::start(const LocalPass& pass) {
  if (!finder_ || pass.domain != domain_) finder_.emplace(device_, comparison_, pass.rank, pass.shape);
  finder_->clear();
  domain_ = pass.domain;
  // Changes are widened by whole tiles anyway.
  const std::int64_t tile =
      pass.rank == 1 ? finder_->tile_width() : std::min(finder_->tile_width(), finder_->tile_length());
  margin_ = std::max(policy_.least_margin, 4 * std::max<std::int64_t>(pass.reach, 1) * std::ssize(seen_));
  margin_ = divide_up(margin_, tile) * tile;
  spread_ = longest_reach_ = 0;
  active_ = finder_->none();
  known_.clear();
  probed_.reset();
  is_watching_ = true;
}

void IdleTiles::plan(const LocalPass& pass, bool keeps_active) {
  TileSet near = finder_->changes().dilated(int(divide_up(margin_, finder_->tile_width())),
                                            int(divide_up(margin_, finder_->tile_length())));
  if (keeps_active) near.include(active_);
  active_ = std::move(near);
  const auto tiles = double(active_.flags.size());
  const double box_cost = tiles * policy_.launch_work / std::max(pass.work, policy_.least_work + 1);
  boxes_ = active_.cover(box_cost);
  double cost = 0;
  for (const TileBox& box : boxes_) cost += box.area() + box_cost;
  if (cost > policy_.most_share * tiles) forget();
}

void IdleTiles::run(const LocalPass& pass, std::span<FieldStore* const> written,
                    const std::function<void(const Region&)>& launch) {
  Key key(&pass.kernel, {pass.uniforms.begin(), pass.uniforms.end()});
  if (probed_ && probed_->contains(key)) {
    known_ = *std::exchange(probed_, std::nullopt);
    spread_ = 0;
    next_rest_ = policy_.shortest_rest;
    plan(pass, false);
  }
  const std::int64_t reach = std::max<std::int64_t>(pass.reach, 1);
  spread_ += reach;
  longest_reach_ = std::max(longest_reach_, reach);
  // A look comes as late as it can: it lasts until a launch recurs.
  if (spread_ > margin_) {
    forget();
  } else if (!probed_ && spread_ + std::ssize(known_) * longest_reach_ > margin_) {
    finder_->clear();
    probed_.emplace();
  }
  const bool is_known = is_watching_ && known_.contains(key);
  for (const TileBox& box : is_known ? boxes_ : std::vector{active_.whole()}) launch(finder_->region_of(box));
  if (!is_watching_) return;
  skipping_launches_ += int(is_known && boxes_ != std::vector{active_.whole()});
  if (is_known && !probed_) return;
  for (const TileBox& box : is_known ? boxes_ : std::vector{active_.whole()})
    for (FieldStore* field : written) finder_->compare(*field, box);
  if (probed_) probed_->insert(key);
  if (known_.insert(std::move(key)).second) plan(pass, true);
}

}  // namespace gcac
