// Reads whole files.
#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace cameo::test {

template <class T>
std::vector<T> read_file(const std::string& path) {
  std::vector<T> values(std::filesystem::file_size(path) / sizeof(T));
  std::ifstream file(path, std::ios::binary);
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.read(reinterpret_cast<char*>(values.data()),
            static_cast<std::streamsize>(values.size() * sizeof(T)));
  return values;
}

}  // namespace cameo::test
