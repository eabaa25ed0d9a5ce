// Usage: unixfd-sender PIPELINE
//
// Plays it until it is killed, and moves each frame that reaches "out" into a memfd. Some builds of
// unixfdsink cannot allocate shared memory themselves.
#include <gst/allocators/gstfdmemory.h>
#include <sys/mman.h>
#include <unistd.h>

namespace {

GstPadProbeReturn move_to_memfd(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer allocator) {
  if (GST_IS_QUERY(info->data)) {
    return GST_QUERY_TYPE(info->data) == GST_QUERY_ALLOCATION ? GST_PAD_PROBE_HANDLED
                                                              : GST_PAD_PROBE_OK;
  }
  GstBuffer* frame = gst_buffer_make_writable(GST_PAD_PROBE_INFO_BUFFER(info));
  const int file = memfd_create("frame", MFD_CLOEXEC);
  GstMapInfo bytes;
  g_assert_true(gst_buffer_map(frame, &bytes, GST_MAP_READ));
  const size_t size = bytes.size;
  g_assert_true(write(file, bytes.data, size) == static_cast<ssize_t>(size));
  gst_buffer_unmap(frame, &bytes);
  gst_buffer_replace_all_memory(
      frame, gst_fd_allocator_alloc(GST_ALLOCATOR(allocator), file, size, GST_FD_MEMORY_FLAG_NONE));
  info->data = frame;
  return GST_PAD_PROBE_OK;
}

}  // namespace

int main(int argc, char** argv) {
  gst_init(nullptr, nullptr);
  if (argc != 2) return 2;
  GstElement* pipeline = gst_parse_launch(argv[1], nullptr);
  gst_pad_add_probe(
      gst_element_get_static_pad(gst_bin_get_by_name(GST_BIN(pipeline), "out"), "sink"),
      static_cast<GstPadProbeType>(GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM),
      move_to_memfd, gst_fd_allocator_new(), nullptr);
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  pause();
}
