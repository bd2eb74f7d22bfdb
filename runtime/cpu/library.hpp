#pragma once

#include <string>
#include <string_view>

namespace gcac::cpu {

// A shared object, loaded from memory. Its functions last as long as it does.
class Library {
 public:
  explicit Library(std::string_view image);
  Library(Library&& other) noexcept;
  Library& operator=(Library&& other) noexcept;
  ~Library();

  // The symbol must exist and be extern "C": library.function<void(int)>("step").
  template <class Signature>
  Signature* function(const std::string& name) const {
    return reinterpret_cast<Signature*>(symbol(name));
  }
  void* symbol(const std::string& name) const;

 private:
  Library() = default;
  std::string path() const;

  int descriptor_ = -1;
  void* handle_ = nullptr;
};

}  // namespace gcac::cpu
