subdir('tflite')

infer_dep = declare_dependency(
  link_with: static_library(
    'cameo-infer',
    'arena.cpp', 'graph.cpp', 'lowering.cpp', 'network.cpp', 'passes.cpp', 'pictures.cpp',
    'streaming.cpp', tflite_sources, tflite_header,
    dependencies: core_dep,
    kwargs: kernel_options,
  ),
  sources: tflite_header,
  dependencies: core_dep,
)
