vision_dep = declare_dependency(
  link_with: static_library(
    'cameo-vision',
    'compositor.cpp', 'segmenter.cpp',
    dependencies: infer_dep,
    kwargs: kernel_options,
  ),
  dependencies: infer_dep,
)
