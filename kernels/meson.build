# Static libraries. Each sees only the layers that it names as dependencies.
kernel_options = {
  'include_directories': root_include,
  'gnu_symbol_visibility': 'inlineshidden',
  'pic': true,
  'cpp_pch': '../../pch/standard_pch.h',
}

subdir('core')
subdir('gpu')
subdir('ops')
subdir('nn')
subdir('vision')
