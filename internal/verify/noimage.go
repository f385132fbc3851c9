package verify

// NoImage as a check's image gives a root that holds only what every sandbox
// has. It is no valid reference, so no plan or flag can ask for it.
const NoImage = "(none)"
