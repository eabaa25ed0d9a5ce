gst_vulkan_dep = dependency('gstreamer-vulkan-1.0', version: gst_version,
                            required: get_option('gst-vulkan'), include_type: 'system')

# The public library describes frames as the elements do.
frame_view_source = files('support/frame_view.cpp')

element_sources = frame_view_source + files(
  'export/dma_buf_pool.cpp',
  'export/export.cpp',
  'import/cache.cpp',
  'import/import.cpp',
  'import/paths.cpp',
  'infer/infer.cpp',
  'infer/outputs.cpp',
  'overlay.cpp',
  'pose/pose.cpp',
  'pose/report.cpp',
  'support/buffers.cpp',
  'support/caps.cpp',
  'support/engine.cpp',
  'support/frame_maker.cpp',
  'support/gpu_memory.cpp',
  'support/guard.cpp',
  'support/line_file.cpp',
  'support/main_pad.cpp',
  'support/memory_caps.cpp',
  'support/pools.cpp',
  'support/qos.cpp',
  'support/stamps.cpp',
  'support/stats.cpp',
)
subdir('check')
subdir('composite')
subdir('segment')
if gst_vulkan_dep.found()
  element_sources += files('support/gst_vulkan_device.cpp', 'support/gst_vulkan_images.cpp')
  # Nothing links this. It keeps the other variant compiling.
  static_library('without-gst-vulkan', 'support/gst_vulkan_absent.cpp',
                 dependencies: [gst_deps, vulkan_dep])
else
  element_sources += files('support/gst_vulkan_absent.cpp')
endif
