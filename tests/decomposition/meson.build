tests += {
  'decomposition/cases': [eigenkiln],
  'decomposition/command': [array_files],
  'decomposition/families': [internals],
  'decomposition/views': [eigenkiln],
}
