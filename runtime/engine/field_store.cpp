#include "runtime/engine/field_store.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/core/engine.hpp"
#include "runtime/cpu/parallel_for.hpp"
#include "runtime/engine/packets.hpp"
#include "runtime/support/numbers.hpp"

namespace gcac {
namespace {

using prelude::group_cells;
using prelude::packet_cells;
using prelude::quad_cells;

constexpr std::int64_t packet_bytes = packet_cells / 8;

// Where a cell's bit lies among the words of its row.
std::int64_t word_of(std::int64_t x) { return x / packet_cells * 4 + x % 4; }
int bit_of(std::int64_t x) { return int(x / 4 % 32); }

}  // namespace

prelude::Shape shape_of(const Coordinates& extents) {
  const auto [width, height, depth] = extents;
  prelude::Shape shape{
      int(width),
      int(height),
      int(depth),
      int(width < group_cells ? divide_up(width, quad_cells) : divide_up(width, group_cells) * 4),
      int(divide_up(width, packet_cells)),
      int(divide_up(width, prelude::fold_cells)),
      height * depth};
  // In a large grid, the gap keeps the arrays of one field from falling on the same cache sets.
  const auto with_gap = [](std::int64_t units) {
    return units < 4096 ? units : divide_up(units, 32) * 32 + 96;
  };
  shape.array_quads = with_gap(shape.quads * shape.rows);
  shape.plane_packets = with_gap(shape.packets * shape.rows);
  return shape;
}

struct FieldStore::Window {
  std::int64_t first, count;  // Cells.
  std::int64_t begin, end;    // Units from the start of a layer: packets of a plane, or cells of an array.
  std::int64_t pitch;         // Units in a row.
  std::int64_t unit_bytes;

  std::size_t bytes() const { return (end - begin) * unit_bytes; }
};

Footprint::Footprint(const Field& field, const Storage& storage, const prelude::Shape& shape)
    : layers(storage.kind == Storage::Kind::Uniform ? 0 : field.length()),
      layer_bytes(shape.array_quads * quad_cells * storage.type.bytes()),
      claim_layer_bytes(shape.array_quads * quad_cells * std::int64_t(sizeof(Bits))) {
  if (storage.kind != Storage::Kind::Planes) return;
  layers *= storage.bits;
  layer_bytes = shape.plane_packets * packet_bytes;
}

FieldStore::FieldStore(Device& device, const Field& field, const Storage& storage,
                       const prelude::Shape& shape)
    : device_(device), field_(field), storage_(storage), shape_(shape) {}

std::size_t FieldStore::allocated_bytes() const {
  std::size_t total = 0;
  for (const auto* memory : {&current_, &next_, &claims_, &saved_}) total += *memory ? (*memory)->size() : 0;
  return total;
}

std::int64_t FieldStore::row_bytes() const {
  return storage_.kind == Storage::Kind::Planes
             ? shape_.packets * packet_bytes
             : std::int64_t(shape_.quads) * quad_cells * storage_.type.bytes();
}

std::int64_t FieldStore::bytes_a_packet() const {
  return storage_.kind == Storage::Kind::Planes ? packet_bytes : packet_cells * storage_.type.bytes();
}

prelude::StoredCells FieldStore::stored_cells() const {
  if (storage_.kind == Storage::Kind::Uniform || is_blank)
    return {.uniform = field_.type.encoded(uniform), .type = number_type_of(field_.type)};
  const int planes = storage_.kind == Storage::Kind::Planes ? storage_.bits : 0;
  return {.address = current_->address(),
          .cell_bytes = storage_.type.bytes(),
          .row_bytes = row_bytes(),
          .plane_bytes = std::int64_t(layer_bytes()),
          .element_bytes = std::int64_t(layer_bytes()) * std::max(planes, 1),
          .type = number_type_of(storage_.type),
          .planes = planes,
          .is_signed = std::int16_t(storage_.low < 0),
          .is_odd = std::int16_t(storage_.is_odd)};
}

void FieldStore::create(const std::vector<Bits>& initial, int rank, std::optional<Span> slab) {
  uniform = initial[0];
  is_blank = storage_.is_odd;
  rank_ = rank;
  own_ = slab.value_or(Span{0, extents_of(shape_)[rank - 1]});
  is_slab_ = slab.has_value();
  if (storage_.kind == Storage::Kind::Uniform) return;
  current_.reset();
  commit(own_);
  current_ = allocate(bytes(), false);
  std::int64_t next_layer = 0;
  for (const auto [start, size] : pieces(own_)) {
    const std::int64_t layer = next_layer++;
    const bool is_plane = storage_.kind == Storage::Kind::Planes;
    const Bits value =
        is_plane ? -(initial[layer / storage_.bits] >> layer % storage_.bits & 1) : initial[layer];
    if (value == 0 || is_blank) continue;
    // The first bytes come from the host, and double on the device.
    std::vector<std::byte> seed(std::min<std::size_t>(size, 4096));
    for (std::size_t at = 0; at < seed.size(); at += storage_.type.bytes())
      storage_.type.store(&seed[at], value);
    current_->upload(start, seed);
    for (std::size_t done = seed.size(); done < size; done *= 2)
      current_->copy(start + done, *current_, start, std::min(done, size - done));
  }
}

std::vector<FieldStore::Piece> FieldStore::pieces(Span span, std::int64_t count, Storage::Kind kind,
                                                  std::int64_t cell_bytes) const {
  const bool is_plane = kind == Storage::Kind::Planes;
  const std::int64_t unit_bytes = is_plane ? packet_bytes : quad_cells * cell_bytes;
  const auto bytes_before = [&](std::int64_t position) {
    if (rank_ == 1) return divide_up(position, is_plane ? packet_cells : quad_cells) * unit_bytes;
    return position * (rank_ == 3 ? shape_.height : 1) * (is_plane ? shape_.packets : shape_.quads) *
           unit_bytes;
  };
  const std::size_t stride = (is_plane ? shape_.plane_packets : shape_.array_quads) * unit_bytes,
                    first = bytes_before(span.first), last = bytes_before(span.last);
  std::vector<Piece> all;
  for (std::int64_t layer = 0; layer < count && first < last; ++layer)
    all.push_back({layer * stride + first, last - first});
  return all;
}

std::vector<FieldStore::Piece> FieldStore::claim_pieces(Span span) const {
  return pieces(span, field_.length(), Storage::Kind::Array, sizeof(Bits));
}

std::unique_ptr<Memory> FieldStore::allocate(std::size_t size, bool is_for_claims) {
  if (!is_slab_) return device_.allocate(size);
  std::unique_ptr<Memory> memory = device_.reserve(size);
  for (const Span span : committed_)
    for (const Piece piece : is_for_claims ? claim_pieces(span) : pieces(span))
      memory->commit(piece.offset, piece.size);
  return memory;
}

void FieldStore::commit(Span span) {
  const auto covers = [&](Span committed) {
    return committed.first <= span.first && span.last <= committed.last;
  };
  if (!is_slab_ || std::ranges::any_of(committed_, covers)) return;
  committed_.push_back(span);
  for (Memory* memory : {current_.get(), next_.get(), claims_.get()})
    if (memory != nullptr)
      for (const Piece piece : memory == claims_.get() ? claim_pieces(span) : pieces(span))
        memory->commit(piece.offset, piece.size);
}

Memory& FieldStore::next() {
  if (!next_) next_ = allocate(bytes(), false);
  return *next_;
}

Memory& FieldStore::claims() {
  if (!claims_) claims_ = allocate(field_.length() * footprint().claim_layer_bytes, true);
  return *claims_;
}

void FieldStore::copy_to_next() {
  if (!is_slab_) return next().copy(0, *current_, 0, bytes());
  for (const auto [offset, size] : pieces(own_)) next().copy(offset, *current_, offset, size);
}

void FieldStore::detach() {
  std::unique_ptr<Memory> fresh = device_.allocate(bytes());
  fresh->copy(0, *current_, 0, bytes());
  device_.finish();
  current_ = std::move(fresh);
}

void FieldStore::save() {
  saved_uniform_ = uniform;
  if (!current_) return;
  if (!saved_) saved_ = device_.allocate(bytes());
  saved_->copy(0, *current_, 0, bytes());
}

void FieldStore::restore() {
  uniform = saved_uniform_;
  if (saved_) current_.swap(saved_);
}

Span FieldStore::own_cells() const {
  const std::int64_t across = rank_ == 1 ? 1 : std::int64_t(shape_.width) * (rank_ == 3 ? shape_.height : 1);
  return {own_.first * across, own_.last * across};
}

FieldStore::Window FieldStore::window(std::int64_t first, std::int64_t count) const {
  const bool is_plane = storage_.kind == Storage::Kind::Planes;
  const std::int64_t pitch = is_plane ? shape_.packets : shape_.quads * quad_cells;
  const auto unit = [&](std::int64_t cell) {
    return cell / shape_.width * pitch + cell % shape_.width / (is_plane ? packet_cells : 1);
  };
  return {first,       count,
          unit(first), unit(first + count - 1) + 1,
          pitch,       is_plane ? packet_bytes : storage_.type.bytes()};
}

// Calls visit(cell, unit, first_x, last_x) for each row: the place of `first_x` among the window's cells,
// and that of the row's start among its units, which is negative if the window begins inside the row.
template <class Visit>
void FieldStore::for_each_row(const Window& part, Visit visit) const {
  const std::int64_t width = shape_.width, end = part.first + part.count;
  const std::int64_t top = part.first / width, rows = divide_up(end, width) - top;
  const int threads = part.count > 1 << 18 ? cpu::default_threads() : 1;
  const std::int64_t parts = std::min<std::int64_t>(rows, 4 * threads);
  cpu::parallel_for(threads, parts, [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t row = top + rows * first / parts; row < top + rows * last / parts; ++row) {
      const std::int64_t begin = std::max(part.first, row * width);
      visit(begin - part.first, row * part.pitch - part.begin, begin - row * width,
            std::min(end - row * width, width));
    }
  });
}

void FieldStore::read_stored(std::int64_t first, std::span<std::byte> cells) const {
  const std::int64_t size = storage_.type.bytes(), stride = field_.length() * size,
                     count = std::ssize(cells) / stride;
  if (storage_.kind == Storage::Kind::Uniform)
    for (std::int64_t cell = 0; cell < count; ++cell) storage_.type.store(&cells[cell * size], uniform);
  if (count == 0 || layers() == 0) return;
  const Window part = window(first, count);
  std::vector<std::uint32_t> words(divide_up(std::int64_t(part.bytes()), 4));
  const std::span<std::byte> raw = std::as_writable_bytes(std::span(words)).first(part.bytes());
  if (storage_.kind == Storage::Kind::Planes) std::ranges::fill(cells, std::byte());
  for (std::int64_t layer = 0; layer < layers(); ++layer) {
    current_->download(layer * layer_bytes() + part.begin * part.unit_bytes, raw);
    for_each_row(part, [&](std::int64_t cell, std::int64_t unit, std::int64_t first_x, std::int64_t last_x) {
      if (storage_.kind == Storage::Kind::Array) {
        const std::int64_t together = stride == size ? last_x - first_x : 1;
        for (std::int64_t x = first_x; x < last_x; x += together, cell += together)
          std::memcpy(&cells[cell * stride + layer * size], &raw[(unit + x) * size], together * size);
        return;
      }
      // A sign fills all the bits above it.
      const int bit = int(layer % storage_.bits);
      const std::uint64_t ones = (storage_.low < 0 && bit == storage_.bits - 1 ? ~std::uint64_t(0) : 1)
                                 << bit;
      for (int byte = 0; byte < size; ++byte) {
        const auto mask = std::uint8_t(ones >> 8 * byte);
        std::byte* place = &cells[cell * stride + layer / storage_.bits * size + byte];
        std::int64_t x = first_x;
        for (; stride == 1 && x % packet_cells == 0 && x + packet_cells <= last_x;
             x += packet_cells, place += packet_cells)
          packet_to_bytes(&words[4 * unit + word_of(x)], mask, place);
        for (; x < last_x && mask != 0; ++x, place += stride)
          *place |= std::byte(mask & -(words[4 * unit + word_of(x)] >> bit_of(x) & 1));
      }
    });
  }
}

void FieldStore::write_stored(std::int64_t first, std::span<const std::byte> cells) {
  if (cells.empty()) return;
  uniform = storage_.type.load(cells.data());
  const std::int64_t size = storage_.type.bytes(), stride = field_.length() * size,
                     skipped = std::max<std::int64_t>(own_cells().first - first, 0),
                     count = std::min(first + std::ssize(cells) / stride, own_cells().last) - first - skipped;
  if (count <= 0) return;
  first += skipped;
  cells = cells.subspan(skipped * stride);
  const Window part = window(first, count);
  std::vector<std::uint32_t> words(layers() == 0 ? 0 : divide_up(std::int64_t(part.bytes()), 4));
  for (std::int64_t layer = 0; layer < layers(); ++layer) {
    const std::span<std::byte> raw = std::as_writable_bytes(std::span(words)).first(part.bytes());
    const std::size_t offset = layer * layer_bytes() + part.begin * part.unit_bytes;
    if (storage_.kind == Storage::Kind::Planes) {
      // The first packet and the last may hold other cells too.
      current_->download(offset, raw.first(packet_bytes));
      current_->download(offset + raw.size() - packet_bytes, raw.last(packet_bytes));
    }
    for_each_row(part, [&](std::int64_t cell, std::int64_t unit, std::int64_t first_x, std::int64_t last_x) {
      if (storage_.kind == Storage::Kind::Array) {
        const std::int64_t together = stride == size ? last_x - first_x : 1;
        for (std::int64_t x = first_x; x < last_x; x += together, cell += together)
          std::memcpy(&raw[(unit + x) * size], &cells[cell * stride + layer * size], together * size);
        return;
      }
      const int bit = int(layer % storage_.bits);
      const std::byte* place = &cells[cell * stride + layer / storage_.bits * size + bit / 8];
      std::int64_t x = first_x;
      for (; stride == 1 && x % packet_cells == 0 && x + packet_cells <= last_x;
           x += packet_cells, place += packet_cells)
        packet_from_bytes(place, bit, &words[4 * unit + word_of(x)]);
      for (; x < last_x; ++x, place += stride) {
        std::uint32_t& word = words[4 * unit + word_of(x)];
        word = (word & ~(1U << bit_of(x))) | (std::uint32_t(*place) >> bit % 8 & 1) << bit_of(x);
      }
    });
    current_->upload(offset, raw);
  }
}

void FieldStore::read(std::int64_t first, std::span<std::byte> cells) const {
  if (!converts()) return read_stored(first, cells);
  const std::size_t size = field_.type.bytes(), stored_size = storage_.type.bytes();
  std::vector<std::byte> stored(cells.size() / size * stored_size);
  read_stored(first, stored);
  for (std::size_t n = 0; n < cells.size() / size; ++n)
    field_.type.store(&cells[n * size],
                      is_blank ? uniform : decoded(storage_.type.load(&stored[n * stored_size])));
}

void FieldStore::write(std::int64_t first, std::span<const std::byte> cells) {
  if (!converts()) return write_stored(first, cells);
  is_blank = false;
  const std::size_t size = field_.type.bytes(), stored_size = storage_.type.bytes();
  std::vector<std::byte> stored(cells.size() / size * stored_size);
  for (std::size_t n = 0; n < cells.size() / size; ++n)
    storage_.type.store(&stored[n * stored_size], field_.type.load(&cells[n * size]) >> int(storage_.is_odd));
  write_stored(first, stored);
}

bool FieldStore::is_one_whole_plane() const {
  return storage_.kind == Storage::Kind::Planes && layers() == 1 && storage_.low == 0 && storage_.high == 1 &&
         shape_.width % packet_cells == 0 && !is_slab_;
}

void FieldStore::read_bits(std::span<std::uint64_t> bits) const {
  current_->download(0, std::as_writable_bytes(bits));
  packets_to_bits(bits);
}

void FieldStore::write_bits(std::span<std::uint64_t> bits) {
  packets_from_bits(bits);
  current_->upload(0, std::as_bytes(bits));
}

void FieldStore::copy_element(std::int64_t cell, std::int64_t element, Memory& words,
                              std::size_t offset) const {
  const bool is_plane = storage_.kind == Storage::Kind::Planes;
  const Window part = window(cell, 1);
  const std::size_t size = is_plane ? sizeof(std::uint32_t) : part.unit_bytes,
                    start = part.begin * part.unit_bytes + (is_plane ? cell % shape_.width % 4 * size : 0);
  for (int n = 0; n < words_of_element(); ++n)
    words.copy(offset + n * sizeof(Bits), *current_,
               (element * words_of_element() + n) * layer_bytes() + start, size);
}

Bits FieldStore::element_from(std::int64_t cell, std::span<const Bits> words) const {
  if (storage_.kind != Storage::Kind::Planes) return decoded(storage_.type.load(std::as_bytes(words).data()));
  Bits value = 0;
  for (int bit = 0; bit < storage_.bits; ++bit)
    value |= (words[bit] >> bit_of(cell % shape_.width) & 1) << bit;
  return decoded(storage_.low < 0 ? prelude::wrap_signed(value, storage_.bits) : value);
}

bool FieldStore::accepts(std::int64_t first, std::span<const std::byte> cells) const {
  const ScalarType& type = field_.type;
  std::int64_t low = storage_.low, high = storage_.high;
  if (storage_.kind == Storage::Kind::Uniform && !cells.empty()) {
    const Bits value = first == 0 ? type.load(cells.data()) : uniform;
    std::tie(low, high) = is_real(type.computed()) ? std::pair(value, value)
                                                   : std::pair(std::max(low, value), std::min(high, value));
  } else if (is_real(type.computed()) ||
             (low <= type.lowest() && high >= type.highest() && !storage_.is_odd)) {
    return true;
  }
  for (std::size_t at = 0; at < cells.size(); at += type.bytes())
    if (const Bits value = type.load(&cells[at]);
        value < decoded(low) || value > decoded(high) || (storage_.is_odd && value % 2 == 0))
      return false;
  return true;
}

}  // namespace gcac
