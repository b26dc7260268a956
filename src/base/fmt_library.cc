// Compiles fmt into tarn. Loading it as a shared library would slow every cached answer.
#include <fmt/format-inl.h>
