package waldur

import (
	"encoding/hex"
	"encoding/json"
	"slices"
	"strconv"

	"roster.internal/provider-stub/internal/fault"
	"roster.internal/provider-stub/internal/world"
)

// encoder appends JSON to a reused buffer. It is here in place of encoding/json because which
// fields a row has depends on the request, and because a sweep reads half a million rows.
type encoder struct {
	bytes   []byte
	zone    string
	omit    *fault.Rule
	replace *fault.Rule

	depth int      // of objects
	only  []string // the outermost fields that were asked for; nil means all
}

func (e *encoder) reset(release Release, faults map[fault.Kind]*fault.Rule) {
	*e = encoder{bytes: e.bytes[:0], zone: "+00:00", omit: faults[fault.OmitField], replace: faults[fault.SetField]}
	if release == Release7 {
		e.zone = "Z"
	}
}

// value writes the value of one field. That of a field which is left out does nothing.
type value struct{ e *encoder }

// key begins a field, unless it was not asked for or a fault removes or replaces it.
func (e *encoder) key(name string) value {
	if e.depth == 1 && e.only != nil && !slices.Contains(e.only, name) || e.omit != nil && e.omit.Field == name {
		return value{}
	}
	e.separate()
	e.bytes = append(append(append(e.bytes, '"'), name...), '"', ':')
	if e.replace != nil && e.replace.Field == name {
		e.bytes = append(e.bytes, e.replace.Value...)
		return value{}
	}
	return value{e}
}

func (e *encoder) separate() {
	if n := len(e.bytes); n > 0 && e.bytes[n-1] != '{' && e.bytes[n-1] != '[' {
		e.bytes = append(e.bytes, ',')
	}
}

func (e *encoder) object(fields func()) {
	e.separate()
	e.bytes = append(e.bytes, '{')
	e.depth++
	fields()
	e.depth--
	e.bytes = append(e.bytes, '}')
}

func (e *encoder) root() value { return value{e} }

func (v value) raw(text string) {
	if v.e != nil {
		v.e.bytes = append(v.e.bytes, text...)
	}
}

func (v value) null()       { v.raw("null") }
func (v value) flag(b bool) { v.raw(strconv.FormatBool(b)) }

func (v value) array(items func()) {
	if v.e != nil {
		v.raw("[")
		items()
		v.raw("]")
	}
}

func (v value) texts(items []string) {
	v.array(func() {
		for _, item := range items {
			v.e.separate()
			v.text(item)
		}
	})
}

func (v value) text(text string) {
	if v.e == nil {
		return
	}
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			quoted, _ := json.Marshal(text) // a string always encodes
			v.e.bytes = append(v.e.bytes, quoted...)
			return
		}
	}
	v.e.bytes = append(append(append(v.e.bytes, '"'), text...), '"')
}

func (v value) id(id world.ID) {
	if v.e != nil {
		v.e.bytes = append(hex.AppendEncode(append(v.e.bytes, '"'), id[:]), '"')
	}
}

// link writes the URL of an object.
func (v value) link(origin, collection string, id world.ID) {
	if v.e != nil {
		v.text(origin + "/api/" + collection + "/" + id.String() + "/")
	}
}

// instant writes six fractional digits or none, as Python does, and null for never.
func (v value) instant(i world.Instant) {
	if v.e == nil || i == 0 {
		v.null()
		return
	}
	layout := `"2006-01-02T15:04:05.000000`
	if i%1e6 == 0 {
		layout = `"2006-01-02T15:04:05`
	}
	v.e.bytes = append(append(i.Time().AppendFormat(v.e.bytes, layout), v.e.zone...), '"')
}
