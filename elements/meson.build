gst_vulkan_dep = dependency(
  'gstreamer-vulkan-1.0', version: gst_version, include_type: 'system',
  required: get_option('gst-vulkan').require(has_vulkan, error_message: 'it needs -Dvulkan'),
)

# The public library describes frames as the elements do.
frame_view_source = files('support/frame_view.cpp')

# What every build has.
element_sources = frame_view_source + files(
  'export/export.cpp',
  'import/import.cpp',
  'infer/infer.cpp',
  'infer/picture_output.cpp',
  'infer/tensor_json.cpp',
  'overlay.cpp',
  'pose/pose.cpp',
  'pose/report.cpp',
  'segment.cpp',
  'support/buffers.cpp',
  'support/caps.cpp',
  'support/engine.cpp',
  'support/frame_maker.cpp',
  'support/gpu_memory.cpp',
  'support/guard.cpp',
  'support/memory_caps.cpp',
  'support/orientation.cpp',
  'support/pools.cpp',
  'support/qos.cpp',
  'support/report_file.cpp',
  'support/stamps.cpp',
  'support/stats.cpp',
)
subdir('check')
subdir('composite')

# What depends on a feature. absent/ stands in for each feature that is off.
without_vulkan_sources = files('absent/gst_vulkan.cpp', 'absent/transfers.cpp')
without_gst_vulkan_sources = files('absent/gst_vulkan.cpp', 'absent/gst_vulkan_images.cpp')
transfer_sources = files('export/dma_buf_pool.cpp', 'import/cache.cpp', 'import/paths.cpp')
if has_vulkan
  feature_sources = transfer_sources
  if gst_vulkan_dep.found()
    feature_sources += files('support/gst_vulkan_device.cpp', 'support/gst_vulkan_images.cpp')
  else
    feature_sources += without_gst_vulkan_sources
  endif
else
  feature_sources = without_vulkan_sources
endif

# Segmentations came in 1.26.
analytics_dep = dependency('gstreamer-analytics-1.0', version: '>= 1.26',
                           required: get_option('analytics'), include_type: 'system')
element_sources += files('analytics/labels.cpp')
element_sources += files(analytics_dep.found() ? 'analytics/analytics.cpp' : 'absent/analytics.cpp')
