tests += {
  'decomposition/cases': [eigenkiln],
  'decomposition/families': [internals],
}
