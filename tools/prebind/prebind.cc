// Copies a shared library, and binds the copy's references to its own symbols in advance, as
// linking it with -Bsymbolic would have. libduckdb.so leaves 36,000 of them to the loader, which
// takes longer to look them up than DuckDB takes to answer a narrow query.
//
// usage: prebind LIBRARY COPY WORD REPLACED
// Only symbols whose name holds WORD are bound; the C++ library's must stay shared. The symbol
// REPLACED is left for the program to define.

#include <elf.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <span>
#include <string_view>
#include <vector>

namespace {

template <typename Item>
std::span<Item> Items(std::vector<char>& file, size_t offset, size_t bytes) {
  return {reinterpret_cast<Item*>(&file.at(offset)), bytes / sizeof(Item)};
}

void Bind(std::vector<char>& file, std::string_view word, std::string_view replaced) {
  const Elf64_Ehdr& header = Items<Elf64_Ehdr>(file, 0, sizeof(Elf64_Ehdr))[0];
  // Elsewhere the plain copy works as well, only more slowly.
  if (header.e_machine != EM_X86_64) return;
  const auto sections =
      Items<Elf64_Shdr>(file, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_type != SHT_RELA) continue;
    const Elf64_Shdr& table = sections[section.sh_link];
    const auto symbols = Items<Elf64_Sym>(file, table.sh_offset, table.sh_size);
    const char* names = &file.at(sections[table.sh_link].sh_offset);
    for (Elf64_Rela& reference : Items<Elf64_Rela>(file, section.sh_offset, section.sh_size)) {
      const auto kind = ELF64_R_TYPE(reference.r_info);
      if (kind != R_X86_64_64 && kind != R_X86_64_GLOB_DAT) continue;
      const Elf64_Sym& symbol = symbols[ELF64_R_SYM(reference.r_info)];
      const auto type = ELF64_ST_TYPE(symbol.st_info);
      const std::string_view name = names + symbol.st_name;
      const bool own = symbol.st_shndx != SHN_UNDEF && symbol.st_shndx < SHN_LORESERVE &&
                       name.find(word) != std::string_view::npos && name != replaced;
      if (!own || (type != STT_FUNC && type != STT_OBJECT)) continue;
      reference.r_info = ELF64_R_INFO(0, R_X86_64_RELATIVE);
      reference.r_addend = static_cast<Elf64_Sxword>(symbol.st_value) +
                           (kind == R_X86_64_64 ? reference.r_addend : 0);
    }
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 5) throw std::invalid_argument("usage: prebind LIBRARY COPY WORD REPLACED");
  std::vector<char> file(std::filesystem::file_size(argv[1]));
  std::ifstream library(argv[1], std::ios::binary);
  library.exceptions(std::ios::failbit);
  library.read(file.data(), std::ssize(file));
  Bind(file, argv[3], argv[4]);

  // A running program may have the old copy mapped.
  const std::string partial = std::string(argv[2]) + ".partial";
  std::ofstream copy(partial, std::ios::binary);
  copy.exceptions(std::ios::failbit | std::ios::badbit);
  copy.write(file.data(), std::ssize(file));
  copy.close();
  std::filesystem::rename(partial, argv[2]);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "prebind: %s\n", error.what());
  return 1;
}
