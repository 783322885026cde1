package history

// Encode lets the benchmark write many files without waiting for the disk after each.
func Encode(e *Entry) ([]byte, error) { return record{Entry: e}.encode() }
