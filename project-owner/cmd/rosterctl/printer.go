package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"roster.internal/contracts/broker"
)

const (
	// maxName is how much of a name a table shows.
	maxName = 40
	// textWidth is where advice wraps.
	textWidth = 100
)

// printer is the only way to the terminal. Names are other people's text, so it escapes whatever could steer one.
type printer struct {
	out  io.Writer
	json bool
	// err is the first failure to write.
	err error
}

// object is a JSON object whose values may be Protobuf messages.
type object map[string]any

// MarshalJSON writes messages as the broker's JSON does.
func (o object) MarshalJSON() ([]byte, error) {
	plain := make(map[string]any, len(o))
	for key, value := range o {
		plain[key] = jsonValue(value)
	}
	return json.Marshal(plain)
}

type protoJSON struct{ message proto.Message }

func (p protoJSON) MarshalJSON() ([]byte, error) {
	if !p.message.ProtoReflect().IsValid() {
		return []byte("null"), nil
	}
	return protojson.MarshalOptions{UseProtoNames: true, EmitDefaultValues: true}.Marshal(p.message)
}

func jsonValue(value any) any {
	if message, ok := value.(proto.Message); ok {
		return protoJSON{message}
	}
	return value
}

// result prints the value as one line of JSON, or else has forPeople print it.
func (p *printer) result(value any, forPeople func()) {
	if !p.json {
		forPeople()
		return
	}
	encoded, err := json.Marshal(jsonValue(value))
	p.err = errors.Join(p.err, err)
	p.line("%s", encoded)
}

func (p *printer) line(format string, args ...any) {
	p.write(escape(fmt.Sprintf(format, args...)) + "\n")
}

func (p *printer) write(text string) {
	if p.err == nil {
		_, p.err = io.WriteString(p.out, text)
	}
}

// table aligns rows of cells.
func (p *printer) table(rows ...[]any) {
	var text strings.Builder
	aligned := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			if cells[i] = escape(fmt.Sprint(cell)); cells[i] == "" {
				cells[i] = "-"
			}
		}
		fmt.Fprintln(aligned, strings.Join(cells, "\t"))
	}
	_ = aligned.Flush() // A Builder takes every write.
	p.write(text.String())
}

// paragraph wraps text beside a label.
func (p *printer) paragraph(label, text string) {
	line := label
	for _, word := range strings.Fields(escape(text)) {
		if len(line) > len(label) && len(line)+len(word) >= textWidth {
			p.line("%s", line)
			line = strings.Repeat(" ", len(label))
		}
		line += " " + word
	}
	p.line("%s", line)
}

func (p *printer) advice(a advice) {
	p.paragraph("         Cause: ", a.Cause)
	p.paragraph("         Remedy:", a.Remedy)
}

func (p *printer) failure(err error) {
	report := object{"message": err.Error(), "code": "failed"}
	known, isKnown := errors.AsType[advised](err)
	if isKnown {
		report["code"], report["cause"], report["remedy"] = known.code, adviceFor(known.code).Cause, adviceFor(known.code).Remedy
	} else if failure, ok := errors.AsType[*broker.Error](err); ok {
		report["code"] = failure.Code
	}
	p.result(object{"error": report}, func() {
		if !isKnown {
			p.line("rosterctl: %s", err)
			return
		}
		p.line("rosterctl: %s [%s]", err, known.code)
		p.advice(adviceFor(known.code))
	})
}

// escape writes control, direction and line-breaking characters as \uXXXX, which means the same inside JSON.
func escape(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

func shorten(name string) string {
	if runes := []rune(name); len(runes) > maxName {
		return string(runes[:maxName-1]) + "…"
	}
	return name
}

func absolute(at *timestamppb.Timestamp) string {
	if at == nil {
		return ""
	}
	return at.AsTime().Format(time.RFC3339)
}

func relative(at *timestamppb.Timestamp, now time.Time) string {
	switch {
	case at == nil:
		return ""
	case at.AsTime().After(now):
		return "in " + roughly(at.AsTime().Sub(now))
	}
	return roughly(now.Sub(at.AsTime())) + " ago"
}

func roughly(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d >= 2*day:
		return fmt.Sprintf("%d days", d/day)
	case d >= time.Second:
		return d.Round(time.Second).String()
	}
	return d.Round(time.Millisecond).String()
}

// count gives "1 Project" or "2 Projects".
func count[N int | uint32 | uint64](n N, noun string) string {
	switch {
	case n == 1:
		return "1 " + noun
	case noun == "person":
		return fmt.Sprintf("%d people", n)
	case strings.HasSuffix(noun, "y"):
		return fmt.Sprintf("%d %sies", n, strings.TrimSuffix(noun, "y"))
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func pick(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}
