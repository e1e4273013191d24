project('fpdemo', 'c', 'cpp', default_options: ['optimization=2'])

# Already the default on x86-64. Spelled out so that the plain build lacks frame pointers on other machines too.
add_project_arguments('-fomit-frame-pointer', language: ['c', 'cpp'])

import('python').find_installation(pure: false).extension_module(
  'fpdemo',
  ['module.c', 'queens.c', 'median.cpp'],
  dependencies: dependency('threads'),
  install: true,
)
