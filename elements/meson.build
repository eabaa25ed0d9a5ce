gst_vulkan_dep = dependency(
  'gstreamer-vulkan-1.0', version: gst_version, include_type: 'system',
  required: get_option('gst-vulkan').require(has_vulkan, error_message: 'it needs -Dvulkan'),
)

# What every build has.
element_sources = files(
  'common/memory/buffers.cpp', 'common/memory/frame_maker.cpp', 'common/memory/gpu_memory.cpp',
  'common/memory/memory_caps.cpp', 'common/memory/pools.cpp', 'common/results/finder.cpp',
  'common/results/frame_report.cpp', 'common/results/labels.cpp', 'common/results/report_file.cpp',
  'common/results/needs_query.cpp', 'common/results/pyramids.cpp',
  'common/results/stamps.cpp', 'common/shell/engine.cpp', 'common/shell/frame_thread.cpp',
  'common/shell/guard.cpp',
  'common/shell/stats.cpp', 'common/stream/caps.cpp', 'common/stream/orientation.cpp',
  'detect/detect.cpp', 'detect/report.cpp', 'export/export.cpp', 'frame/frame.cpp',
  'frame/moved_metadata.cpp', 'import/import.cpp',
  'infer/infer.cpp', 'infer/picture_output.cpp', 'infer/tensor_caps.cpp', 'infer/tensor_ids.cpp',
  'infer/tensor_json.cpp', 'overlay/overlay.cpp', 'pose/pose.cpp', 'pose/report.cpp',
  'segment/segment.cpp',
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
    feature_sources += files('common/memory/gst_vulkan_device.cpp',
                             'common/memory/gst_vulkan_images.cpp')
  else
    feature_sources += without_gst_vulkan_sources
  endif
else
  feature_sources = without_vulkan_sources
endif

# Segmentations and tensors came in 1.26.
analytics_dep = dependency('gstreamer-analytics-1.0', version: '>= 1.26',
                           required: get_option('analytics'), include_type: 'system')
element_sources += files((analytics_dep.found() ? 'common/results' : 'absent') / 'analytics.cpp')
