fuzzer = static_library('model-fuzzer', 'model_fuzzer.cpp', dependencies: nn_dep)

# tests/fuzz/run has a build folder of its own, with Clang and the sanitizers.
if get_option('fuzzer')
  executable('model-fuzzer', link_whole: fuzzer, link_args: '-fsanitize=fuzzer')
endif
