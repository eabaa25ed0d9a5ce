subdir('onnx')
subdir('tflite')

nn_dep = declare_dependency(
  link_with: static_library(
    'cameo-nn',
    'arithmetic.cpp', 'array.cpp', 'builder.cpp', 'channels.cpp', 'convolutions.cpp', 'fusion.cpp',
    'graph.cpp', 'lowering.cpp', 'memory_planner.cpp', 'model.cpp', 'network.cpp', 'passes.cpp',
    'pictures.cpp', 'reading.cpp', 'rearranging.cpp', 'shuffles.cpp',
    onnx_sources, tflite_sources, tflite_header,
    dependencies: [ops_dep, minizip_dep],
    kwargs: kernel_options,
  ),
  dependencies: ops_dep,
)
