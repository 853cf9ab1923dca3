package main

import (
	"bytes"
	"fmt"
	"html"
)

// chart draws each comparison as three bars, scaled to the longest of them.
func (r *report) chart() []byte {
	const width, left, longest, barHeight, groupHeight, top = 760, 310, 370, 15, 64, 44
	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="12" fill="#1f2937">`+"\n",
		width, top+groupHeight*len(comparisons))
	svg.WriteString(`<rect width="100%" height="100%" fill="#fff"/>` + "\n")
	svg.WriteString(`<text x="16" y="26" font-size="15" font-weight="bold">Answers per second</text>` + "\n")
	for i, c := range comparisons {
		y := top + i*groupHeight
		fmt.Fprintf(&svg, `<text x="16" y="%d" font-size="13">%s</text>`+"\n", y+20, html.EscapeString(c.title))
		fmt.Fprintf(&svg, `<text x="16" y="%d" font-weight="bold">%.1f× the faster peer</text>`+"\n", y+37, r.Ratios[c.name])
		ours := r.Figures["roster"][c.ours].PerSecond
		scale := longest / max(ours, r.fasterPeer(c.theirs).PerSecond, 1)
		for j, bar := range []struct {
			label, colour string
			rate          float64
		}{
			{"Roster", "#2563eb", ours},
			{"OpenFGA", "#9ca3af", r.Figures["openfga"][c.theirs].PerSecond},
			{"SpiceDB", "#9ca3af", r.Figures["spicedb"][c.theirs].PerSecond},
		} {
			y := y + j*(barHeight+2)
			fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="end">%s</text><rect x="%d" y="%d" width="%.0f" height="%d" fill="%s"/><text x="%.0f" y="%d">%.0f</text>`+"\n",
				left-6, y+12, bar.label, left, y, bar.rate*scale, barHeight, bar.colour, left+bar.rate*scale+6, y+12, bar.rate)
		}
	}
	svg.WriteString("</svg>\n")
	return svg.Bytes()
}
