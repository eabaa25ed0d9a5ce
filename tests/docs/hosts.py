"""Programs that run a snippet on each buffer of a pipeline, which is their first argument.

The pipeline ends in a fakesink named `sink`. They print `frame` before each run of the snippet.
"""
import re

C = r"""
#include <gst/cameo/cameo.h>
@INCLUDES@
#include <gst/cameo/gstcameovulkan.h>

static GstCameoVulkanDevice gpu;
static VkCommandPool pool;

/* A command buffer that is recording, on the device of the buffer's mask if that has one. */
static VkCommandBuffer begin(GstBuffer *buffer) {
  GstCameoMaskMeta *mask = gst_buffer_get_cameo_mask_meta(buffer, 0);
  GstCameoVulkanView *view = mask ? gst_cameo_vulkan_view_new_for_mask(mask, NULL) : NULL;
  if (!view) return VK_NULL_HANDLE;
  gst_cameo_vulkan_view_get_device(view, &gpu);
  gst_cameo_vulkan_view_free(view);
  VkCommandPoolCreateInfo family = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .queueFamilyIndex = gpu.queue_family};
  g_assert_true(vkCreateCommandPool(gpu.device, &family, NULL, &pool) == VK_SUCCESS);
  VkCommandBufferAllocateInfo one = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                     .commandPool = pool, .commandBufferCount = 1};
  VkCommandBuffer commands;
  g_assert_true(vkAllocateCommandBuffers(gpu.device, &one, &commands) == VK_SUCCESS);
  VkCommandBufferBeginInfo start = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  g_assert_true(vkBeginCommandBuffer(commands, &start) == VK_SUCCESS);
  return commands;
}

/* The steps that the manual lists after its example. */
void submit_and_free(GstCameoVulkanView *view, VkCommandBuffer commands) {
  gst_cameo_vulkan_view_record_release(view, commands);
  g_assert_true(vkEndCommandBuffer(commands) == VK_SUCCESS);
  VkSubmitInfo work = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                       .pCommandBuffers = &commands};
  gst_cameo_vulkan_view_lock_queue(view);
  g_assert_true(vkQueueSubmit(gpu.queue, 1, &work, VK_NULL_HANDLE) == VK_SUCCESS);
  g_assert_true(vkQueueWaitIdle(gpu.queue) == VK_SUCCESS);
  gst_cameo_vulkan_view_unlock_queue(view);
  gst_cameo_vulkan_view_free(view);
}

static void snippet(GstBuffer *buffer, VkCommandBuffer commands) {
  g_autoptr(GError) error = NULL;
@BODY@
}

static void on_buffer(GstElement *sink, GstBuffer *buffer, GstPad *pad, gpointer unused) {
  g_print("frame\n");
  VkCommandBuffer commands = begin(buffer);
  snippet(buffer, commands);
  if (commands) vkDestroyCommandPool(gpu.device, pool, NULL);
}

int main(int argc, char **argv) {
  gst_init(NULL, NULL);
  GstElement *pipeline = gst_parse_launch(argv[1], NULL);
  g_signal_connect(gst_bin_get_by_name(GST_BIN(pipeline), "sink"), "handoff",
                   G_CALLBACK(on_buffer), NULL);
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  GstMessage *end = gst_bus_timed_pop_filtered(
      GST_ELEMENT_BUS(pipeline), 100 * GST_SECOND,
      GST_MESSAGE_EOS | GST_MESSAGE_ERROR | GST_MESSAGE_WARNING);
  gst_element_set_state(pipeline, GST_STATE_NULL);
  if (!end || GST_MESSAGE_TYPE(end) != GST_MESSAGE_EOS)
    g_error("%s", gst_info_strdup_printf("%" GST_PTR_FORMAT, (void *)end));
  return 0;
}
"""

# The snippet runs on the main thread, where an exception ends the program.
PYTHON = """
import sys
import gi
gi.require_version("Gst", "1.0")
from gi.repository import Gst

Gst.init(None)
pipeline, buffers = Gst.parse_launch(sys.argv[1]), []
pipeline.get_by_name("sink").connect("handoff", lambda sink, buffer, pad: buffers.append(buffer))
pipeline.set_state(Gst.State.PLAYING)
try:
    end = pipeline.get_bus().timed_pop_filtered(
        100 * Gst.SECOND, Gst.MessageType.EOS | Gst.MessageType.ERROR | Gst.MessageType.WARNING)
    assert end.type == Gst.MessageType.EOS, end.get_structure().to_string()
    for buffer in buffers:
        print("frame")
        exec(@BODY@, {"buffer": buffer})
finally:
    pipeline.set_state(Gst.State.NULL)
"""


def c_program(snippet: str) -> str:
    include = re.compile(r"^#include .*", re.MULTILINE)
    return (C.replace("@INCLUDES@", "\n".join(include.findall(snippet)))
            .replace("@BODY@", include.sub("", snippet)))


def python_program(snippet: str) -> str:
    return PYTHON.replace("@BODY@", repr(snippet))
