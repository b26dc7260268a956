// Compiles fmt into tarn. Loading it as a shared library would slow every cached answer.
#include <fmt/format-inl.h>

template char fmt::detail::decimal_point_impl(fmt::locale_ref);
template fmt::detail::thousands_sep_result<char> fmt::detail::thousands_sep_impl(fmt::locale_ref);
