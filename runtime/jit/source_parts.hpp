#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gcac::jit {

// Copies of a source that each keep some of its kernels, so that compilers can work side by side. Each copy
// costs a reading of the source, so only CPUs that would be idle get one. They count as busy while this
// lives.
class SourceParts {
 public:
  explicit SourceParts(std::string_view source);
  SourceParts(const SourceParts&) = delete;
  SourceParts& operator=(const SourceParts&) = delete;
  ~SourceParts();

  const std::vector<std::string>& texts() const { return texts_; }

 private:
  std::vector<std::string> texts_;
};

}  // namespace gcac::jit
