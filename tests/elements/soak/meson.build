soak_test = executable(
  'soak_test', 'cycles_test.cpp', 'side_branch.cpp', 'soak_test.cpp', 'usage.cpp', 'whole_chain.cpp',
  link_whole: element_test_support,
  objects: transfer_test_support.extract_objects('vulkan_spy.cpp'),
  dependencies: [transfer_test_deps, model_file_dep],
  export_dynamic: true,
  override_options: quick_compile,
)
element_programs += {'soak': soak_test}
