tests += {
}
