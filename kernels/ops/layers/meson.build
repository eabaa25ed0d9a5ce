ops_sources += files('plan.cpp', 'reference.cpp', 'self_test.cpp')
cpu_sources += files(
  'cpu/conv.cpp', 'cpu/copy.cpp', 'cpu/depthwise.cpp', 'cpu/elementwise.cpp', 'cpu/functions.cpp',
  'cpu/pool.cpp', 'cpu/program.cpp', 'cpu/row_group.cpp', 'cpu/sparse_conv.cpp',
  'cpu/unit_weights.cpp', 'cpu/winograd_conv.cpp',
)
vulkan_sources += files('vulkan/constants.cpp', 'vulkan/layers.cpp', 'vulkan/program.cpp')
foreach name : ['channels', 'conv', 'copy', 'depthwise', 'elementwise', 'gather', 'map',
                'mat_mul', 'mean', 'pair', 'pool', 'resize']
  vulkan_sources += custom_target(input: 'vulkan' / name + '.comp', kwargs: compile_shader)
endforeach
