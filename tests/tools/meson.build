if has_command
  test(
    'tools-diagnosis',
    executable('diagnosis-test', 'diagnosis_test.cpp',
               dependencies: [test_support_dep, diagnosis_dep, cpu_dep],
               override_options: quick_compile),
    protocol: 'gtest',
    suite: 'tools',
  )
endif

# tests/tools/test_command.py inspects these.
executable('write-models', 'write_models.cpp', dependencies: model_file_dep,
           override_options: quick_compile)
