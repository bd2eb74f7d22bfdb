#pragma once

#include <dlfcn.h>

#include <string>

namespace gcac {

// Fills a table of functions from a library that dlopen gave.
struct SymbolLoader {
  void* library;
  std::string missing;  // The first name that it lacked.

  template <class Function>
  void operator()(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(dlsym(library, name));
    if (function == nullptr && missing.empty()) missing = name;
  }
};

}  // namespace gcac
