// Package canonical recognises the one spelling that an id has in paths and replies.
package canonical

// hexDigits is a table because random digits defeat branch prediction.
var hexDigits = func() (table [256]bool) {
	for _, c := range "0123456789abcdef" {
		table[c] = true
	}
	return table
}()

// UUID reports whether text is a UUID in lower case with hyphens.
func UUID(text string) bool {
	if len(text) != 36 {
		return false
	}
	for i := range len(text) {
		switch c := text[i]; i {
		case 8, 13, 18, 23:
			if c != '-' {
				return false
			}
		default:
			if !hexDigits[c] {
				return false
			}
		}
	}
	return true
}
