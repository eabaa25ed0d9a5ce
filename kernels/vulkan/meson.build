no_vulkan_dep = declare_dependency(
  link_with: static_library('cameo-no-vulkan', 'absent.cpp', dependencies: core_dep,
                            kwargs: kernel_options),
  dependencies: core_dep,
)

vulkan_loader_dep = dependency('vulkan', version: '>= 1.1', required: get_option('vulkan'),
                               include_type: 'system')
glslc = find_program('glslc', required: get_option('vulkan'), native: true)
has_vulkan = vulkan_loader_dep.found() and glslc.found()
if not has_vulkan
  vulkan_dep = no_vulkan_dep
  subdir_done()
endif

compile_shader = {
  'output': '@BASENAME@.spv.inc',
  'depfile': '@BASENAME@.spv.d',
  'command': [glslc, '--target-env=vulkan1.1', '-O', '-Werror', '-mfmt=c', '-I',
              meson.current_source_dir() / 'shaders', '-MD', '-MF', '@DEPFILE@', '-o', '@OUTPUT@',
              '@INPUT@'],
}

vulkan_sources = []
foreach name : ['channels', 'conv', 'convert_colours', 'copy', 'copy_plane', 'depthwise', 'draw',
                'elementwise', 'map', 'mean', 'paint', 'pair', 'pool', 'refine_points', 'resize',
                'sample_region']
  vulkan_sources += custom_target(input: 'shaders' / name + '.comp', kwargs: compile_shader)
endforeach
foreach family : kernel_families
  subdir(family)
endforeach

vulkan_dep = declare_dependency(
  link_with: static_library(
    'cameo-vulkan',
    'allocation.cpp', 'backend.cpp', 'buffer.cpp', 'constants.cpp', 'device.cpp', 'draw.cpp',
    'external.cpp', 'fusion.cpp', 'handle.cpp', 'images.cpp', 'layers.cpp', 'open.cpp',
    'pictures.cpp', 'pipeline_cache.cpp', 'pipelines.cpp', 'program.cpp', 'recorder.cpp',
    'schedule.cpp', 'shared_bytes.cpp', 'stream.cpp', 'timestamps.cpp',
    vulkan_sources,
    dependencies: [core_dep, vulkan_loader_dep],
    kwargs: kernel_options,
  ),
  dependencies: [core_dep, vulkan_loader_dep],
)
