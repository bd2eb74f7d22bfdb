#include "runtime/recording/film.hpp"

#include "runtime/recording/file_names.hpp"

namespace gcac::run {

Film::Film(std::string path, std::int64_t frames_per_second, std::optional<std::int64_t> resumed_at)
    : path_(std::move(path)), rate_(frames_per_second), resumed_at_(resumed_at) {}

void Film::open(const io::Picture& frame) {
  const bool is_gif = extension_of(path_) == ".gif";
  const bool has_past = resumed_at_ && is_file(path_);
  const bool continues = has_past && is_gif && io::GifWriter::can_continue(path_, *resumed_at_, frame);
  const std::string path = has_past && !continues ? continuation_of(path_, *resumed_at_) : path_;
  if (is_gif)
    gif_.emplace(path, double(rate_));
  else
    mp4_.emplace(path, rate_);
  if (continues) gif_->keep_earlier_frames(shown_ = *resumed_at_, frame);
}

void Film::add(const io::Picture& frame, std::int64_t generation) {
  if (!gif_ && !mp4_) open(frame);
  if (generation == shown_) return;
  if (gif_) gif_->add(frame);
  if (mp4_) mp4_->add(frame);
  shown_ = generation;
}

void Film::close() {
  if (gif_) gif_->commit(shown_);
  if (mp4_) mp4_->commit();
}

}  // namespace gcac::run
