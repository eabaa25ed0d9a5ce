vulkan_loader_dep = dependency('vulkan', version: '>= 1.1', include_type: 'system')
glslc = find_program('glslc')

shaders = []
foreach name : ['blend', 'blur', 'conv', 'copy', 'copy_plane', 'depthwise', 'draw',
                'elementwise', 'join_mask', 'mean', 'pool', 'refine_points', 'resize', 'sample',
                'sample_region', 'shrink']
  shaders += custom_target(
    input: 'shaders' / name + '.comp',
    output: name + '.spv.inc',
    depfile: name + '.spv.d',
    command: [glslc, '--target-env=vulkan1.1', '-O', '-Werror', '-mfmt=c', '-MD', '-MF', '@DEPFILE@',
              '-o', '@OUTPUT@', '@INPUT@'],
  )
endforeach

vulkan_dep = declare_dependency(
  link_with: static_library(
    'cameo-vulkan',
    'allocation.cpp', 'backend.cpp', 'buffer.cpp', 'device.cpp', 'draw.cpp', 'external.cpp',
    'handle.cpp', 'images.cpp', 'layers.cpp', 'open.cpp', 'pictures.cpp', 'pipelines.cpp',
    'recorder.cpp', 'stream.cpp', shaders,
    dependencies: [core_dep, vulkan_loader_dep],
    kwargs: kernel_options,
  ),
  dependencies: [core_dep, vulkan_loader_dep],
)
