tests += {
  'symm/general': [internals],
}
