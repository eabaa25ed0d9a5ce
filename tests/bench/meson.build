benchmark_dep = dependency('benchmark', required: get_option('tests'), include_type: 'system')
gst_app_dep = dependency('gstreamer-app-1.0', version: gst_version, required: get_option('tests'),
                         include_type: 'system')
if benchmark_dep.found() and gst_app_dep.found()
  executable(
    'cameo-bench',
    'elements.cpp', 'limits.cpp', 'main.cpp', 'models.cpp',
    cpp_args: highway_args,
    dependencies: [benchmark_dep, cpu_dep, highway_dep, nn_dep, vulkan_dep, gst_app_dep,
                   gst_deps],
  )
endif
