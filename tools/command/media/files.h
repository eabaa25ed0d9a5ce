// Small jobs on files, for the subcommands that read videos.
#pragma once

#include <glib.h>

#include <filesystem>
#include <fstream>
#include <string>

#include "kernels/core/buffer.h"
#include "kernels/core/error.h"
#include "lib/ref.h"

namespace cameo::command {

class ScratchFolder : Pinned {
 public:
  ScratchFolder() {
    const auto made = own(g_dir_make_tmp("cameo-XXXXXX", nullptr));
    if (!made)
      throw Error(Fault::output, "cannot make a folder in ", g_get_tmp_dir(),
                  ". Set TMPDIR to another.");
    path = made.get();
  }
  ~ScratchFolder() {
    std::error_code left;
    std::filesystem::remove_all(path, left);
  }

  std::filesystem::path path;
};

// Returns up to `most` of an ordinary file's first bytes.
inline std::string head_of(const std::filesystem::path& path, size_t most) {
  std::error_code none;
  if (!std::filesystem::is_regular_file(path, none)) return "";
  std::string head(std::min<size_t>(most, std::filesystem::file_size(path, none)), '\0');
  head.resize(std::ifstream(path).read(head.data(), std::ssize(head)).gcount());
  return head;
}

// Returns the ending in lower case, with its dot.
inline std::string ending_of(const std::filesystem::path& path) {
  return own(g_ascii_strdown(path.extension().c_str(), -1)).get();
}

}  // namespace cameo::command
