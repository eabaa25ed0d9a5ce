vulkan_loader_dep = dependency('vulkan', version: '>= 1.1', required: get_option('vulkan'),
                               include_type: 'system')
glslc = find_program('glslc', required: get_option('vulkan'), native: true)
has_vulkan = vulkan_loader_dep.found() and glslc.found()
if not has_vulkan
  shader_header = disabler()
  subdir_done()
endif

shader_header = [find_program('python3', native: true), files('shader_header.py')]

gpu_dep = declare_dependency(
  link_with: static_library(
    'cameo-gpu',
    'allocation.cpp', 'buffer.cpp', 'device.cpp', 'external.cpp', 'handle.cpp',
    'host_mapping.cpp', 'open.cpp',
    'pipeline_cache.cpp', 'pipelines.cpp', 'recorder.cpp', 'stream.cpp', 'sync_file.cpp',
    'timestamps.cpp',
    dependencies: [core_dep, vulkan_loader_dep],
    kwargs: kernel_options,
  ),
  dependencies: [core_dep, vulkan_loader_dep],
)
