# FlatBuffers' reader is all in its headers, and Debian 12 has no pkg-config file for it.
cxx.has_header('flatbuffers/flatbuffers.h', required: true)
tflite_header = custom_target(
  input: 'tflite.fbs',
  output: 'tflite_generated.h',
  command: [find_program('flatc'), '--cpp', '--scoped-enums', '-o', '@OUTDIR@', '@INPUT@'],
)

infer_dep = declare_dependency(
  link_with: static_library(
    'cameo-infer',
    'arena.cpp', 'lowering.cpp', 'network.cpp', 'passes.cpp', 'tflite_operators.cpp',
    'tflite_reader.cpp', 'tflite_tensors.cpp', tflite_header,
    dependencies: core_dep,
    kwargs: kernel_options,
  ),
  sources: tflite_header,
  dependencies: core_dep,
)
