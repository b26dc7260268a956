#pragma once

#include <string>

namespace tarn {

// A library that is loaded only by the runs that need it, and then stays for good. It is looked
// for where the program's other libraries are. Failures throw kIo.
class SharedLibrary {
 public:
  explicit SharedLibrary(std::string name);

  // The address of a function or a variable.
  template <typename Symbol>
  Symbol* Find(const char* symbol) const {
    return reinterpret_cast<Symbol*>(Address(symbol));
  }

 private:
  void* Address(const char* symbol) const;

  std::string name_;
  void* handle_;
};

}  // namespace tarn
