#include "kernels/nn/model.h"

#include <fcntl.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <string_view>
#include <system_error>

#include "kernels/core/descriptor.h"
#include "kernels/core/error.h"
#include "kernels/nn/onnx/reader.h"
#include "kernels/nn/reading.h"
#include "kernels/nn/tflite/reader.h"

namespace cameo::nn {
namespace {

constexpr size_t kHeaderBytes = 8;

// Completes "The model X ...".
const char* explain(std::string_view start) {
  if (start.starts_with("version https://git-lfs")) {
    return "is a Git LFS pointer, not the model itself. Run git lfs pull in its repository, or "
           "download the raw file.";
  }
  // MediaPipe's bundles have two bytes of padding first.
  if (start.substr(0, kHeaderBytes).find("PK\x03\x04") != std::string_view::npos) {
    return "is a ZIP archive. Unpack the .tflite files of a MediaPipe .task bundle, or convert a "
           "Keras or PyTorch model to .tflite or .onnx.";
  }
  if (start.starts_with("\x89HDF")) {
    return "is an HDF5 file, as Keras writes. Convert it with tf.lite.TFLiteConverter.";
  }
  if (start.starts_with("\x1f\x8b")) return "is compressed with gzip. Unpack it first.";
  if (start.find_first_not_of(" \t\r\n") == start.find('<') && start.find('<') != start.npos) {
    return "is a web page, as a failed download leaves. Download the raw file.";
  }
  return "is neither a TFLite nor an ONNX file. Name a .tflite or .onnx file, or fetch the models "
         "again with "
         "tools/fetch-models.";
}

void refuse_other_formats(std::string_view start, const std::string& origin) {
  if (start.size() >= kHeaderBytes && !is_tflite(start) && !is_onnx(start)) {
    throw Error(Fault::model, "The model ", origin, " ", explain(start));
  }
}

std::string_view as_text(std::span<const uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

bool holds_onnx(std::span<const uint8_t> bytes) {
  return bytes.size() >= kHeaderBytes && !is_tflite(as_text(bytes)) && is_onnx(as_text(bytes));
}

}  // namespace

BufferPtr read_model_file(const std::string& path, const Limits& limits) {
  const auto unreadable = [&](const std::error_code& cause) {
    return Error(Fault::not_found, "The model ", path, " cannot be read: ", cause.message(),
                 ". Check the path and its permissions, or fetch the models with "
                 "tools/fetch-models.");
  };
  // This also refuses pipes and devices, on which a read could block for ever.
  std::error_code cause;
  const size_t size = std::filesystem::file_size(path, cause);
  if (cause) throw unreadable(cause);
  if (size > limits.file_bytes) {
    throw Error(Fault::model, "The model ", path, " is larger than the limit of ",
                limits.file_bytes >> 20U, " MB. Use a smaller model.");
  }
  std::ifstream file(path, std::ios::binary);
  const auto read_start = [&](char* to, size_t count) {
    if (!file.seekg(0).read(to, static_cast<std::streamsize>(count))) {
      throw unreadable({errno, std::generic_category()});
    }
  };
  std::string start(std::min<size_t>(size, 64), '\0');
  read_start(start.data(), start.size());
  refuse_other_formats(start, path);
  // Mapping lets a large file be refused without being read. A copy is safer against its being
  // overwritten meanwhile.
  if (size > kLargestCopiedFile) {
    const Descriptor opened(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (opened.get() < 0) throw unreadable({errno, std::generic_category()});
    const auto mapping = std::make_shared<FileMapping>(opened.get(), size);
    if (mapping->data() != nullptr) return borrow_host(mapping->data(), size, mapping);
  }
  const std::shared_ptr<char[]> bytes(new char[size]);
  read_start(bytes.get(), size);
  return borrow_host(bytes.get(), size, bytes);
}

Graph parse_model(std::span<const uint8_t> bytes, const std::string& origin, const Limits& limits) {
  refuse_other_formats(as_text(bytes), origin);
  // A network that halves its picture several times takes only multiples of a power of two.
  constexpr int kLargestMultiple = 128;
  for (int multiple = 1;; multiple = std::max(2 * multiple, 32)) {
    Limits tried = limits;
    tried.preferred_size = limits.preferred_size.to_nearest(multiple);
    try {
      return holds_onnx(bytes) ? parse_onnx(as_text(bytes), origin, tried)
                               : parse_tflite(bytes, origin, tried);
    } catch (const UnfitSize&) {
      if (limits.input_size.area() > 0 || multiple == kLargestMultiple) throw;
    }
  }
}

Contents parse_contents(std::span<const uint8_t> bytes, const std::string& origin) {
  return holds_onnx(bytes) ? parse_onnx_contents(as_text(bytes), origin)
                           : parse_tflite_contents(bytes, origin);
}

Graph load_model(const std::string& path, const Limits& limits) {
  const BufferPtr file = read_model_file(path, limits);
  return parse_model({file->map(Access::read), file->size()}, path, limits);
}

}  // namespace cameo::nn
