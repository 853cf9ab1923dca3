package waldur

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"roster.internal/source-worker/internal/source"
)

// maxRows bounds any one JSON array. A page has 300 rows; the longest array is one user's Projects.
const maxRows = 100_000

// complaint is a fault in an answer, in our words.
type complaint string

func (c complaint) Error() string { return string(c) }

// decode reads one JSON value to the end of the body. The decoder's own errors are dropped: they quote the input.
func decode(body io.Reader, target any) error {
	err := json.UnmarshalRead(body, target)
	if err == nil {
		return nil
	}
	reason := complaint("not the JSON that was expected")
	errors.As(err, &reason)
	return fmt.Errorf("%w: %w", source.ErrMalformed, reason)
}

// row is an object that can say what it lacks.
type row interface {
	validate() error
}

// rows is a JSON array that is checked as it is decoded, so that junk is refused before it takes up memory.
// It stays nil when the array is absent.
type rows[T row] []T

// UnmarshalJSONFrom refuses null: an absent list is not an empty one.
func (r *rows[T]) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '[' {
		return complaint("a list is not an array")
	}
	*r = rows[T]{}
	for decoder.PeekKind() != ']' {
		if len(*r) == maxRows {
			return complaint("an array is too long")
		}
		*r = append(*r, *new(T))
		last := &(*r)[len(*r)-1]
		if err := json.UnmarshalDecode(decoder, last); err != nil {
			return err
		}
		if err := (*last).validate(); err != nil {
			return err
		}
	}
	_, err := decoder.ReadToken()
	return err
}

// expiry is a grant's end as source.Terms wants it.
func expiry(at *time.Time) time.Time {
	switch {
	case at == nil:
		return time.Time{}
	case at.Unix() < 0:
		return time.Unix(0, 0).UTC() // Long past, and not to be mistaken for the zero time.
	default:
		return at.UTC()
	}
}

// limitedBody stops an answer at its limit, and tells a broken connection from bad content.
type limitedBody struct {
	reader io.Reader
	// left is negative once the limit is passed.
	left   int64
	broken error
}

func (b *limitedBody) Read(p []byte) (int, error) {
	n, err := b.reader.Read(p[:min(int64(len(p)), b.left+1)])
	if b.left -= int64(n); b.left < 0 {
		return 0, source.ErrMalformed
	}
	if err != nil && !errors.Is(err, io.EOF) {
		b.broken = err
	}
	return n, err
}
